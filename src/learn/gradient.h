/* The gradient of a smooth loss in a linear model's weights. */
#pragma once

#include "learn/learner.h"

/* The slope of some rows' losses in their scores, and the losses. It starts zeroed. */
struct row_errors {
    alignas(LINE_BYTES) struct units errors; /* a layer's `stride` wide */
    void *losses;
    double *scores;
    size_t room; /* in rows */
};

/* Scores `count` rows from `first` on with `layer`. False if out of memory. */
bool row_errors_find(struct row_errors *found, const struct objective *objective,
                     const struct layer *layer, const struct labelled_batch *batch, size_t first,
                     size_t count);
void row_errors_free(struct row_errors *found);

/* Adds to the gradient of the dense weights and the bias. `errors` are of rows from `first` on. */
void gradient_add_dense(const struct layer *gradient, const struct objective *objective,
                        const struct tile *tile, size_t first, const struct units *errors);

/* Adds up every `step`-th real, in order. */
static inline double add_reals(double sum, const void *reals, size_t real_size, size_t count,
                               size_t step) {
    for (size_t i = 0; real_size == sizeof(float) && i < count; i++)
        sum += ((const float *)reals)[i * step];
    for (size_t i = 0; real_size == sizeof(double) && i < count; i++)
        sum += ((const double *)reals)[i * step];
    return sum;
}
