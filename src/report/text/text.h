/* Reports as text for people. Each is made from the report's JSON alone. */
#pragma once

#include "report/text/terminal.h"

/* What a reader found and decided, from a report's "data". Writes nothing for NULL. */
void text_data(const json_t *read_summary, size_t rows, struct buffer *out);
/* A table of "features", "weights" and "bias". */
void text_weights(const json_t *root, struct buffer *out);
/* The words of a command, quoted for a shell. */
void text_command(const json_t *words, struct buffer *out);

void text_training(const json_t *root, struct buffer *out);
void text_model(const json_t *root, struct buffer *out);
void text_evaluation(const json_t *root, struct buffer *out);
void text_comparison(const json_t *root, struct buffer *out);
void text_separability(const json_t *root, struct buffer *out);
void text_export(const json_t *root, struct buffer *out);
