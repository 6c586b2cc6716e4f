/* Predictions counted against the truth, a row at a time: all that the metrics need. */
#pragma once

#include "base/keymap.h"
#include "metrics/ranking.h"
#include "model/score.h"

/* One row's result. */
struct outcome {
    int32_t label; /* the data's code */
    int32_t predicted;
    size_t unit; /* its cluster, or else its row number */
    double weight;
    size_t row;
    bool clustered; /* its errors may depend on those of other rows, as in a group */
};

struct class_counts {
    double actual, predicted, right;
};

/* Sums over the rows that have probabilities. */
struct losses {
    double rows, log_loss, brier;
};

/* Zeroed means empty. */
struct accumulator {
    struct dictionary classes; /* the model's, then labels that it does not know */
    size_t known, positive;
    struct buffer class_of_label;
    struct buffer counts; /* BATCHES struct class_counts per class */
    struct keymap cells;  /* of the confusion matrix */
    struct buffer cell_counts;
    struct ranking ranking;
    struct buffer probabilities;
    struct buffer clusters_seen; /* a byte each */
    size_t rows, clusters;
    struct losses losses[BATCHES];
    double threshold_variance; /* between models, of the share of rows that they call positive */
    double excess;             /* see struct estimate */
};

struct outcome outcome_of(const struct rows *rows, size_t position, const struct scored *scored);

/* `positive` names the class to report as positive; null for the model's. */
percep_status accumulator_open(struct accumulator *state, const percep_model *model,
                               const char *positive, percep_error *error);
percep_status accumulator_add(struct accumulator *state, const percep_model *model,
                              const percep_data *data, struct outcome outcome, const double *scores,
                              percep_error *error);
/* A cell of the confusion matrix. */
size_t accumulator_cell(const struct accumulator *state, size_t actual, size_t predicted);
void accumulator_free(struct accumulator *state);
