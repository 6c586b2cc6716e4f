/* The summaries of `train` and `show`, and that of the data. */
#pragma once

#include "report/results.h"

/* What reading found and decided. Writes nothing for null. */
void text_data(const struct read_summary *data, size_t rows, enum target target,
               struct buffer *out);
void text_training(const percep_report *report, struct buffer *out);
void text_model(const percep_report *report, struct buffer *out);
