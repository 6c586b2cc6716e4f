/* Checking, folding and showing UTF-8. */
#pragma once

#include "base/memory.h"
#include "base/span.h"

/* How many leading bytes are well-formed UTF-8 without a NUL. */
size_t unicode_valid_size(struct span text);
/* Appends the NFKC form, case-folded if `fold_case`, without invisible characters. */
void unicode_normalise(struct buffer *out, struct span text, bool fold_case);
/* Whether a capital directly follows a small letter, as in "cAMP". */
bool unicode_inner_capital(struct span text);
size_t unicode_length(struct span text);
/* Copies `text`, cut to fit, with whatever a terminal would act on written as \xNN. */
void unicode_printable(char *out, size_t capacity, const char *text);
/* Columns on a terminal. */
size_t unicode_width(const char *text);
/* Takes one character off the front of `rest`. A broken byte gives -1. */
int32_t unicode_take(struct span *rest);
