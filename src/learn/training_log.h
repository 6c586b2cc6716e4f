/* What a run of training found. Zeroed means empty. */
#pragma once

#include "learn/step_log.h"

/* Of the weights that training would have returned after an epoch. */
struct epoch_record {
    size_t epoch, updates, errors, validation_errors;
    double loss;
    struct raw_weights raw; /* of a small linear model; otherwise `raw.weights` is null */
};

/* What the option "auto" made of one learner. */
struct trial {
    const char *name;
    double loss, weight; /* the first is NaN if it was not tried */
};

/* Each row of the first pass, scored before it was learned. */
struct progressive {
    double weight, right, loss;
};

struct training_log {
    struct progressive progressive;
    struct buffer trials;
    size_t rows, training_rows; /* with and without those held out */
    size_t held_out_rows;
    size_t filled;        /* missing numbers */
    size_t *class_counts; /* one for each class of the model */
    size_t train_errors, validation_errors;
    size_t measured, measured_held_out; /* the rows, or tokens, that those are among */
    bool validated, traced;
    bool unmeasured; /* it has no count of errors: the rows are gone, or sets await their threshold
                      */
    struct step_log steps;
    /* With hidden layers, a double for each epoch: the mean loss met while learning and, if
     * validated, the share of held-out rows right. */
    struct buffer losses, validation_scores;
    struct buffer history; /* if traced, a struct epoch_record for each epoch */
};

static inline void training_log_free(struct training_log *log) {
    for (size_t i = 0; i < log->history.size / sizeof(struct epoch_record); i++)
        raw_weights_free(&((struct epoch_record *)log->history.bytes)[i].raw);
    buffer_free(&log->history);
    buffer_free(&log->trials);
    buffer_free(&log->losses);
    buffer_free(&log->validation_scores);
    step_log_free(&log->steps);
    free(log->class_counts);
}
