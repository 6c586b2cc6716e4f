/* Penalised least squares in the dual, with leave-one-out scores. */
#pragma once

#include "base/error.h"
#include "config/options.h"

struct least_squares {
    const struct simd *simd;
    struct units features; /* in the working precision */
    size_t outputs;
    const double *targets, *weights; /* the first has a run of rows for each output */
    /* Results, which the caller frees. A feature's weight is the sum of its values times `duals`.
     */
    double *duals, *left_out; /* both as `targets` */
    double *bias;
};

/* `columns` of the features are in use, and the rest are 0. */
percep_status least_squares_solve(struct least_squares *problem, size_t columns,
                                  const percep_options *settings, percep_error *error);
