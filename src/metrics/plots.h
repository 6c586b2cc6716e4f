/* What the plots of a page need beyond the metrics. Everything in it is bounded in size. */
#pragma once

#include "model/describe.h"
#include "model/responses.h"
#include "model/score.h"

enum { MOST_STRONGEST = 20, MOST_NAMES = 7, GRID_SIDE = 120 };

struct plots {
    struct model_outline outline;
    struct word_list *words;
    size_t features, outputs;
    struct names strongest; /* of a linear model's features; otherwise zero */
    double *scaled;         /* their weights on the learner's scale, by feature and output */
    struct responses responses;
    struct weight_table table; /* zero with more than MOST_NAMES features */

    /* With two features, both numbers: a sample of the rows, and the plane that they lie in. */
    size_t inputs[2], rows_seen, point_count;
    struct plot_point {
        double at[2];
        size_t class;
    } *points;
    double ranges[4]; /* low and high, across and then upward */
    int32_t *regions; /* unless linear, the class of each cell of a grid, from the bottom row */
};

percep_status plots_open(const percep_model *model, struct arena *arena, struct plots **plots,
                         percep_error *error);
/* Takes labelled rows, in order. */
void plots_add(struct plots *plots, const struct rows *rows);
void plots_finish(struct plots *plots, const percep_model *model, const size_t *class_of_label,
                  struct arena *arena);
/* How many cells, from this one to the end of its row, have one class. */
size_t plots_run_length(const struct plots *plots, size_t cell);
