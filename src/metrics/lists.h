/* Predicted sets and sequences, counted against the true ones. */
#pragma once

#include "data/targets.h"
#include "metrics/accumulator.h"
#include "model/tags.h"

/* Zeroed means empty. Each count is kept by batch; see metrics/interval.h. */
struct list_counts {
    enum target target;
    struct dictionary classes; /* the model's, then labels that it does not know */
    size_t known;
    bool entities;
    struct tag_set tags;
    struct buffer of_class, of_type; /* BATCHES struct class_counts each */
    struct row_counts {
        double rows, wholly_right, first_right;
    } of_rows[BATCHES];
    struct keymap clusters;
    struct buffer class_of_label, marks;
    struct lists truth;
};

/* Scores the view's rows, and counts them. Every model must have the same classes. `clusters` is
 * null, or as in struct split. */
percep_status list_counts_add(struct list_counts *counts, const percep_model *model,
                              struct view view, const uint32_t *clusters,
                              const percep_options *options, percep_error *error);
void list_counts_free(struct list_counts *counts);
