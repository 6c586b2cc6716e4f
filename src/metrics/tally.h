/* Predictions counted against the truth, and the metrics that follow. */
#pragma once

#include "base/keymap.h"
#include "metrics/ranking.h"
#include "model/score.h"

/* One row's result. */
struct outcome {
    int32_t label; /* the data's code */
    int32_t predicted;
    size_t unit; /* its group, or else its row number */
    double weight;
};

struct class_counts {
    double actual, predicted, right;
};

/* Zeroed means empty. */
struct tally {
    struct dictionary classes; /* the model's, then labels that it does not know */
    size_t known, positive;
    struct buffer class_of_label;
    struct buffer counts; /* BATCHES struct class_counts per class */
    struct keymap cells;  /* of the confusion matrix */
    struct buffer cell_counts;
    struct ranking ranking;
    struct buffer probabilities;
    struct buffer groups_seen; /* a byte per group */
    size_t rows, rated_rows, groups;
    double log_loss;
    double excess; /* see struct estimate */
};

struct outcome outcome_of(const struct rows *rows, size_t position, const struct scored *scored);

/* `positive` names the class to report as positive; NULL for the model's. */
percep_status tally_open(struct tally *tally, const percep_model *model, const char *positive,
                         percep_error *error);
percep_status tally_add(struct tally *tally, const percep_model *model, const percep_data *data,
                        struct outcome outcome, const double *scores, percep_error *error);
/* The metrics, as a JSON object. Each row was predicted `repeats` times. */
json_t *tally_metrics(struct tally *tally, const percep_data *data, size_t repeats,
                      bool with_curve);
void tally_free(struct tally *tally);

enum { CELL_SHIFT = 16 }; /* a cell's key is its true class, shifted, plus the predicted one */
