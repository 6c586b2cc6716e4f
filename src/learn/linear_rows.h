/* The optimiser of linear models: scores each row, asks the objective, and moves the weights. */
#pragma once

#include "learn/stepwise.h"

enum { ROWS_AHEAD = 4 };

struct linear {
    struct lazy_weights lazy;
    struct stepwise stepwise;
    const struct rule *multiplier; /* the rule, if it multiplies weights */
    bool rows_checked;             /* for such a rule */
    size_t batch;
    double decay, l1;
    double *scores;
    struct update *updates; /* of the row at hand */
    size_t update_count;

    size_t batch_rows; /* scored since the weights last moved */
    size_t mixes, mixed,
        epoch_rows; /* with several ranks: mixes an epoch, and how far this one is */
};

/* Learns from the batch's rows from `row` to before `end`. */
percep_status linear_learn_rows(struct training *training, const struct labelled_batch *labelled,
                                size_t row, size_t end, percep_error *error);
/* Applies the updates that a batch has gathered, if any. */
percep_status linear_end_batch(struct linear *linear, percep_error *error);
