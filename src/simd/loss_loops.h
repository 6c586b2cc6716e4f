/* The cross-entropy and its gradient, for a batch of scores. */
#pragma once

#include "simd/elementary_loops.h"

enum { LOSS_ROWS = 32 };

/* Adds the bias, if any, and takes off the largest score so that no exponential overflows. */
INLINE void lower_scores(real *scores, const real *bias, size_t width) {
    vector tops = every_lane(-INFINITY);
    for (size_t k = 0; k < width; k += LANES) {
        const vector sum = bias ? load(scores + k) + load(bias + k) : load(scores + k);
        store(scores + k, sum);
        tops = choose(sum > tops, sum, tops);
    }
    real top = tops[0];
    UNROLLED for (size_t lane = 1; lane < LANES; lane++) top = tops[lane] > top ? tops[lane] : top;
    for (size_t k = 0; k < width; k += LANES)
        store(scores + k, load(scores + k) - top);
}

/* Gives their sum. */
INLINE real raise_scores(real *scores, size_t width) {
    vector sums[PARTS] = {};
    for (size_t k = 0; k < width; k += LINE) {
        UNROLLED for (size_t p = 0; p < PARTS; p++) {
            const vector power = exponential(load(scores + k + p * LANES));
            store(scores + k + p * LANES, power);
            sums[p] += power;
        }
    }
    return fold(sums);
}

/* At most LOSS_ROWS rows. Each stage covers them all, so that their chains of arithmetic overlap.
 */
static void softmax_rows(real *scores, size_t rows, size_t width, const real *bias,
                         const int32_t *classes, const double *weights, real *losses) {
    real own[LOSS_ROWS], sums[LOSS_ROWS] = {}, logs[LOSS_ROWS];
    for (size_t i = 0; i < rows; i++)
        lower_scores(scores + i * width, bias, width);
    for (size_t i = 0; i < rows; i++) {
        own[i] = scores[i * width + (size_t)classes[i]];
        sums[i] = raise_scores(scores + i * width, width);
    }
    for (size_t i = 0; i < rows; i += LANES)
        store(logs + i, logarithm(load(sums + i)));
    for (size_t i = 0; i < rows; i++) {
        real *errors = scores + i * width;
        const real weight = weights ? (real)weights[i] : 1, share = weight / sums[i];
        const real own_error = (errors[classes[i]] - sums[i]) * share;
        for (size_t k = 0; k < width; k += LANES)
            store(errors + k, flush_lanes(load(errors + k) * share));
        errors[classes[i]] = own_error;
        losses[i] = weight * (logs[i] - own[i]);
    }
}

static void softmax_errors(const double *scores, size_t outputs, const int32_t *classes,
                           const double *weights, const struct units *errors, void *losses) {
    const size_t width = errors->width;
    for (size_t first = 0; first < errors->rows; first += LOSS_ROWS) {
        const size_t rows = errors->rows - first < LOSS_ROWS ? errors->rows - first : LOSS_ROWS;
        real *values = (real *)errors->values + first * width;
        for (size_t i = 0; i < rows; i++) {
            for (size_t k = width - LINE; k < width; k += LANES)
                store(values + i * width + k, every_lane(-INFINITY));
            for (size_t k = 0; k < outputs; k++)
                values[i * width + k] = (real)scores[(first + i) * outputs + k];
        }
        softmax_rows(values, rows, width, nullptr, classes + first,
                     weights ? weights + first : nullptr, (real *)losses + first);
    }
}

/* `pulls` is each target's weight, negated for a target of 0. Gives the errors. */
INLINE vector sigmoid_lanes(vector scores, vector pulls, real *losses) {
    const vector against = choose(pulls < 0, scores, -scores), odds = exponential(against);
    const vector loss = choose(against > (real)EXPONENT_LIMIT, against, logarithm(1 + odds));
    store(losses, choose(pulls < 0, -pulls, pulls) * loss);
    return flush_lanes(-pulls * (odds / (1 + odds)));
}

static void sigmoid_errors(const double *scores, void *errors, void *losses, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        const vector rounded =
            __builtin_convertvector(UNALIGNED(double, LANES, scores + i), vector);
        store((real *)errors + i,
              sigmoid_lanes(rounded, load((real *)errors + i), (real *)losses + i));
    }
}

/* The one score of each row is gathered, so that the lanes serve different rows. */
INLINE void sigmoid_rows(real *scores, size_t rows, size_t width, real bias, const int32_t *classes,
                         const double *weights, real *losses) {
    real sums[LOSS_ROWS] = {}, pulls[LOSS_ROWS] = {};
    for (size_t i = 0; i < rows; i++) {
        sums[i] = scores[i * width] + bias;
        pulls[i] = (real)weights[i] * (real)(2 * classes[i] - 1);
    }
    for (size_t i = 0; i < rows; i += LANES)
        store(pulls + i, sigmoid_lanes(load(sums + i), load(pulls + i), losses + i));
    for (size_t i = 0; i < rows; i++)
        scores[i * width] = pulls[i];
}

static double output_errors(const struct units *units, size_t outputs, const void *bias,
                            const int32_t *classes, const double *weights) {
    const size_t width = units->width;
    double loss = 0;
    for (size_t first = 0; first < units->rows; first += LOSS_ROWS) {
        const size_t rows = units->rows - first < LOSS_ROWS ? units->rows - first : LOSS_ROWS;
        real *scores = (real *)units->values + first * width, losses[LOSS_ROWS];
        if (outputs == 1)
            sigmoid_rows(scores, rows, width, *(const real *)bias, classes + first, weights + first,
                         losses);
        else
            softmax_rows(scores, rows, width, bias, classes + first, weights + first, losses);
        for (size_t i = 0; i < rows; i++)
            loss += losses[i];
    }
    return loss;
}
