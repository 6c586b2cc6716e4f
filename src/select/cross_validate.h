#pragma once

#include "metrics/evaluate.h"
#include "select/stability.h"

struct cross_validation {
    struct evaluation evaluation; /* of the out-of-fold predictions, pooled */
    double *fold_accuracy;        /* of each fold of each repeat */
    struct weight_spread *stability;
    size_t fold_count, stability_count;
    double seconds;
};

percep_status cross_validate(const percep_data *data, const percep_options *options,
                             struct arena *arena, struct cross_validation *result,
                             percep_error *error);
