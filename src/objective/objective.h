/* What training minimises, apart from how the weights move. Only a loss reads a row's target. */
#pragma once

#include "config/options.h"
#include "data/targets.h"

/* Encoded rows to learn from, in order. */
struct labelled_batch {
    const struct tile *tile;
    const int32_t *classes;
    const struct lists *lists; /* of sets or sequences, in place of `classes`; else null */
    const double *weights;     /* of the row times that of its class; null if all are 1 */
    const struct rows *rows;   /* that they were encoded from */
    size_t worker;             /* that encoded them */
};

/* Adds `step` times a row to the weights of one output, and `step` to its bias. */
struct update {
    size_t output;
    double step;
};

/* A loss, with the parameters of one run. */
struct objective {
    const struct loss *loss;
    const struct rule *rule; /* null under back-propagation */
    const struct simd *simd;
    size_t outputs, positive;
    bool joint, bias;
    double margin, rate;
    double weight_scale; /* multiplies the weights of rows under the hinge loss */
    double score_scale;  /* if not 0, exact scores are multiples of its inverse */
    double total;        /* of the losses that `updates` has met */
};

struct loss {
    double (*value)(const struct objective *objective, const double *scores, size_t class);
    /* Writes the steps down the gradient for one row, at most one an output, and returns how many
     * there are. It may overwrite `scores`. */
    size_t (*updates)(struct objective *objective, const struct labelled_batch *batch, size_t row,
                      double *scores, struct update *updates);
    /* With one output, the gradient is zero wherever t * s is above the margin. */
    bool flat_past_margin;
    /* For a smooth loss: the slope of each row's weighted loss in its scores, from row `first` on,
     * and that loss. The arrays have a row and MOST_LANES items to spare. */
    void (*errors)(const struct objective *objective, const struct labelled_batch *batch,
                   size_t first, const double *scores, const struct units *errors, void *losses);
    /* For sets and sequences, in place of `value`. */
    double (*list_value)(const struct objective *objective, struct list truth,
                         struct list predicted, const double *scores);
    bool log_odds; /* its scores are, with one output or with classes learned jointly */
};

extern const struct loss hinge_loss, cross_entropy_loss;
