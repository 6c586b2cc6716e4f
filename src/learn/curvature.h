/* The curvature of a loss in a linear model's weights: a weighted Gram matrix of rows, and its
 * Cholesky factor. A row's features are its dense columns, its slots and then a 1 for the bias.
 * A symmetric or triangular matrix is its lower triangle, a row after another. */
#pragma once

#include "encode/encoder.h"

static inline size_t triangle_at(size_t row, size_t column) {
    return row * (row + 1) / 2 + column;
}

struct gram {
    const struct encoder *encoder;
    const struct simd *simd; /* of the precision that it sums in */
    size_t size;             /* of a row, with its 1 */
    struct units waiting, sums;
};

/* False if out of memory. Either way gram_free releases it. */
bool gram_open(struct gram *gram, const struct encoder *encoder, const struct simd *simd);
/* Adds `weight` times the product of a row with itself. */
void gram_add(struct gram *gram, const struct tile *tile, size_t row, double weight);
/* Writes the sum, triangle_at(size, 0) doubles. */
void gram_finish(struct gram *gram, double *matrix);
void gram_free(struct gram *gram);

/* In place. No pivot falls below `least` times its diagonal entry, which must be positive. Returns
 * how many would have: the features that earlier ones all but determine. */
size_t cholesky_factor(double *matrix, size_t size, double least);
/* Replaces the factor with its inverse. `room` is for `size` doubles. */
void cholesky_invert_factor(double *factor, size_t size, double *room);
/* Multiplies `count` vectors, one after another, by the inverse of the factored matrix. */
void cholesky_solve(const double *factor, size_t size, double *vectors, size_t count);
