#pragma once

#include "select/cross_validate.h"

/* Keeps text as text, for a spreadsheet and for a terminal. */
void write_csv_text(struct buffer *out, const char *text);
/* The out-of-fold predictions, of which there is at least one. */
void csv_held_out(const struct cross_validation *result, struct buffer *out);
