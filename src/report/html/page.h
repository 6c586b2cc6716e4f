/* Reports as one self-contained HTML page. Each is made from the report's JSON alone, and is
 * bounded in size. A part writes nothing if the report lacks what it shows. */
#pragma once

#include "report/svg/svg.h"

/* `summary` is the same report as text. `body` may be NULL. */
void page_write(const char *title, const char *summary, const json_t *root,
                void (*body)(const json_t *root, struct buffer *out), struct buffer *out);

void page_training(const json_t *root, struct buffer *out);
void page_evaluation(const json_t *root, struct buffer *out);
void page_comparison(const json_t *root, struct buffer *out);

/* The ROC curve and the confusion matrix of an evaluation. */
void page_decisions(const json_t *evaluation, struct buffer *out);
/* The points and the boundary. `history` may be NULL. */
void page_boundary(const json_t *evaluation, const json_t *history, struct buffer *out);
/* The strongest weights and words. */
void page_weights(const json_t *evaluation, struct buffer *out);

/* A line of text made for a chart. */
struct caption {
    char text[1024];
};

struct caption caption(const char *format, ...) PRINTF_LIKE(1);
struct caption caption_of(struct span text);
/* Sets the label, cut to fit. */
void bar_name(struct bar *bar, const char *label);
