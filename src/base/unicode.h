/* Checking and folding UTF-8. */
#pragma once

#include "base/memory.h"
#include "base/printable.h"

/* How many leading bytes are well-formed UTF-8 without a NUL. */
size_t unicode_valid_size(struct span text);
/* Appends the NFKC form, case-folded if `fold_case`, without invisible characters. */
void unicode_normalise(struct buffer *out, struct span text, bool fold_case);
/* Whether a capital directly follows a small letter, as in "cAMP". */
bool unicode_inner_capital(struct span text);
size_t unicode_length(struct span text);
