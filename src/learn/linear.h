/* The linear learner's state. linear.c sets it up and runs its epochs; linear_rows.c learns. */
#pragma once

#include "learn/lazy_weights.h"
#include "learn/learner.h"
#include "learn/rule.h"

enum { ROWS_AHEAD = 4 };

struct move {
    size_t output;
    double step;
};

struct linear {
    struct lazy_weights lazy;
    const struct rule *rule;
    size_t outputs, positive, batch;
    bool joint;
    double margin, rate, decay, l1;
    double *scores;
    struct move *moves;
    size_t move_count;
    double loss;

    size_t batch_rows; /* scored since the weights last moved */
    size_t mixes, mixed,
        epoch_rows; /* with several ranks: mixes an epoch, and how far this one is */
};

/* Learns from the lesson's rows from `row` to before `end`. */
percep_status linear_learn_rows(struct training *training, const struct labelled_batch *lesson,
                                size_t row, size_t end, percep_error *error);
/* Applies the updates that a batch has gathered, if any. */
percep_status linear_end_batch(struct linear *linear, percep_error *error);
