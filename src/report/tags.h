/* A tagger's predictions: a row for each token, or the input's own lines. */
#pragma once

#include "model/score.h"

/* Appends those of one piece, whose rows have their numbers. In JSON, a comma goes before each. */
void write_tags(const percep_model *model, const percep_options *options, const struct rows *rows,
                const struct scored *scored, struct buffer *out);
