#pragma once

#include "data/split.h"
#include "metrics/evaluate.h"
#include "select/stability.h"

/* A row's prediction by the model that did not see it. */
struct held_out_prediction {
    size_t row, fold, repeat; /* the row's number in the input; all from 0 */
    const char *label;
    size_t predicted;
    const char **copied;            /* its copied cells */
    double *scores, *probabilities; /* the second is null if there are none */
};

struct cross_validation {
    struct split_method method;
    /* Only with the option "predictions": by repeat, and then in the order of the input. */
    struct held_out_prediction *predictions;
    size_t prediction_count, scores;
    struct names copied;
    struct evaluation evaluation; /* of the out-of-fold predictions, pooled */
    double *fold_accuracy;        /* of each fold of each repeat */
    struct weight_spread *stability;
    size_t fold_count, stability_count;
    double seconds;
};

percep_status cross_validate(const percep_data *data, const percep_options *options,
                             struct arena *arena, struct cross_validation *result,
                             percep_error *error);
