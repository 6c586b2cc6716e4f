/* The statistics of dense columns, in one pass. */
#pragma once

#include "encode/number_scaler.h"

#include <math.h>

/* Of the values that are present. */
struct moments {
    double count, mean, deviations, low, high; /* `deviations` is the sum of their squares */
    double zeros;
};

#define NO_MOMENTS ((struct moments){.low = INFINITY, .high = -INFINITY})

void moments_merge(struct moments *into, struct moments more);
/* Writes those of each dense column, over all ranks. Without `double_precision` the values are
 * first rounded to floats, except for the extremes. */
percep_status moments_measure(const struct number_scaler *scaler, const struct fitting *fitting,
                              bool double_precision, struct moments *moments, percep_error *error);
