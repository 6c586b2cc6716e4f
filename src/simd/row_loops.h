/* Kernels between a layer's weights and encoded rows. */
#pragma once

#include "simd/sparse_loops.h"

#include <math.h>

/* As many sums at once as the registers hold. */
enum {
    OUTPUTS_AT_ONCE = PARTS == 2 ? 3 : 4,
    ROWS_AT_ONCE = PARTS == 1   ? 4
                   : PARTS == 2 ? 2
                                : 1,
};

INLINE const real *dense_row(const struct tile *tile, size_t row) {
    return (const real *)tile->dense + row * tile->width;
}

/* Bytes that will be needed next. Asking for them between products keeps memory busy meanwhile. */
struct upcoming {
    const char *at, *end;
};

/* Dot products of `rows` rows with `outputs` outputs; both counts are constants. */
INLINE void dense_dots(const real *w, size_t outputs, const real *x, size_t rows, size_t width,
                       double *dots, size_t dots_per_row, struct upcoming *upcoming) {
    vector sums[ROWS_AT_ONCE * OUTPUTS_AT_ONCE][PARTS];
    real totals[ROWS_AT_ONCE * OUTPUTS_AT_ONCE];
    UNROLLED for (size_t r = 0; r < rows; r++) {
        UNROLLED for (size_t k = 0; k < outputs; k++) {
            UNROLLED for (size_t p = 0; p < PARTS; p++) sums[r * outputs + k][p] = (vector){};
        }
    }
    for (size_t j = 0; j < width; j += LINE) {
        if (upcoming && upcoming->at < upcoming->end) {
            UNROLLED for (size_t line = 0; line < (rows + 1) / 2; line++) {
                __builtin_prefetch(upcoming->at, 0, TO_SECOND_CACHE);
                upcoming->at += LINE_BYTES;
            }
        }
        UNROLLED for (size_t p = 0; p < PARTS; p++) {
            vector values[ROWS_AT_ONCE];
            UNROLLED for (size_t r = 0; r < rows; r++) values[r] =
                load_once(x + r * width + j + p * LANES);
            UNROLLED for (size_t k = 0; k < outputs; k++) {
                const vector weights = load_once(w + k * width + j + p * LANES);
                UNROLLED for (size_t r = 0; r < rows; r++) sums[r * outputs + k][p] +=
                    weights * values[r];
            }
        }
    }
    fold_lines(sums, rows * outputs, totals);
    UNROLLED for (size_t r = 0; r < rows; r++) {
        UNROLLED for (size_t k = 0; k < outputs; k++) dots[r * dots_per_row + k] =
            totals[r * outputs + k];
    }
}

INLINE void dense_scores(const struct layer *layer, const real *x, size_t rows, double *dots,
                         struct upcoming *upcoming) {
    const real *w = layer->weights;
    const size_t width = layer->width, outputs = layer->outputs;
    size_t k = 0;
    for (; k + OUTPUTS_AT_ONCE <= outputs; k += OUTPUTS_AT_ONCE)
        dense_dots(w + k * width, OUTPUTS_AT_ONCE, x, rows, width, dots + k, outputs, upcoming);
    if (OUTPUTS_AT_ONCE > 3 && outputs - k == 3)
        dense_dots(w + k * width, 3, x, rows, width, dots + k, outputs, upcoming);
    else if (outputs - k == 2)
        dense_dots(w + k * width, 2, x, rows, width, dots + k, outputs, upcoming);
    else if (outputs - k == 1)
        dense_dots(w + k * width, 1, x, rows, width, dots + k, outputs, upcoming);
}

/* Turns the dense dot products of a row into its scores. */
INLINE void finish_scores(const struct layer *layer, const struct tile *tile, size_t row,
                          double *restrict scores) {
    const double *restrict bias = layer->bias;
    const double factor = layer->factor;
    if (layer->outputs == 1) {
        if (tile->starts) {
            size_t start = tile->starts[row];
            scores[0] +=
                sparse_dot((const real *)layer->weights + layer->width, tile->slots + start,
                           (const real *)tile->values + start, tile->starts[row + 1] - start,
                           tile->starts[tile->rows] - start);
        }
        scores[0] = scores[0] * factor + bias[0];
        return;
    }
    if (tile->starts)
        sparse_scores(layer, tile, row, scores);
    for (size_t k = 0; k < layer->outputs; k++)
        scores[k] = scores[k] * factor + bias[k];
}

[[gnu::noinline]] static void score_outputs(const struct layer *layer, const struct tile *tile,
                                            size_t row, double *scores) {
    if (layer->width)
        dense_scores(layer, dense_row(tile, row), 1, scores, nullptr);
    else
        memset(scores, 0, layer->outputs * sizeof *scores);
    finish_scores(layer, tile, row, scores);
}

/* Takes copies, whose fields a loop can keep in registers. */
INLINE double score_only_output(struct layer layer, struct tile tile, size_t row) {
    double score = 0;
    layer.outputs = 1;
    if (layer.width)
        dense_dots(layer.weights, 1, dense_row(&tile, row), 1, layer.width, &score, 1, nullptr);
    finish_scores(&layer, &tile, row, &score);
    return score;
}

static void score(const struct layer *layer, const struct tile *tile, size_t row, double *scores) {
    if (layer->outputs == 1)
        scores[0] = score_only_output(*layer, *tile, row);
    else
        score_outputs(layer, tile, row, scores);
}

INLINE size_t seek_within_margin_in(struct layer layer, struct tile tile, size_t row, size_t end,
                                    struct margin_test test, double *score) {
    static const double signs[] = {-1, 1};
    for (; row < end; row++) {
        if (tile.starts && outgrows_cache(layer.slots * sizeof(real)))
            fetch_later((const real *)layer.weights + layer.width, sizeof(real), tile.slots,
                        tile.starts[row], tile.starts[row + 1], tile.starts[tile.rows]);
        double sign = signs[test.classes[row] == test.positive],
               found = score_only_output(layer, tile, row);
        if (sign * found <= test.margin) {
            *score = found;
            break;
        }
    }
    return row;
}

[[gnu::noinline]] static size_t
seek_within_margin_sparse(const struct layer *layer, const struct tile *tile, size_t row,
                          size_t end, const struct margin_test *test, double *score) {
    return seek_within_margin_in(*layer, *tile, row, end, *test, score);
}

static size_t seek_within_margin(const struct layer *layer, const struct tile *tile, size_t row,
                                 size_t end, const struct margin_test *test, double *score) {
    if (tile->starts)
        return seek_within_margin_sparse(layer, tile, row, end, test, score);
    return seek_within_margin_in(*layer, (struct tile){.width = tile->width, .dense = tile->dense},
                                 row, end, *test, score);
}

INLINE void score_tile_before(const struct layer *layer, const struct tile *tile, double *scores,
                              struct upcoming *upcoming) {
    size_t row = 0;
    for (; layer->outputs == 1 && row < tile->rows; row++)
        scores[row] = score_only_output(*layer, *tile, row);
    if (layer->outputs == 1)
        return;
    for (; layer->width && row + ROWS_AT_ONCE <= tile->rows; row += ROWS_AT_ONCE)
        dense_scores(layer, dense_row(tile, row), ROWS_AT_ONCE, scores + row * layer->outputs,
                     upcoming);
    for (size_t done = 0; done < row; done++)
        finish_scores(layer, tile, done, scores + done * layer->outputs);
    for (; row < tile->rows; row++)
        score(layer, tile, row, scores + row * layer->outputs);
}

static void score_tile(const struct layer *layer, const struct tile *tile, double *scores) {
    score_tile_before(layer, tile, scores, nullptr);
}

/* Without branches: which score wins cannot be foreseen. */
static size_t largest(const double *scores, size_t count) {
    enum { WORTH_VECTORS = 24 };
    size_t best = 0, next = 1;
    double top = scores[0];
    if (count >= WORTH_VECTORS) {
        doubles tops = load_doubles(scores);
        doubles_mask starts = {};
        for (next = DOUBLE_LANES; next + DOUBLE_LANES <= count; next += DOUBLE_LANES) {
            doubles these = load_doubles(scores + next);
            doubles_mask better = these > tops;
            starts = (better & (int64_t)next) | (~better & starts);
            tops = choose_doubles(better, these, tops);
        }
        for (size_t lane = 0; lane < DOUBLE_LANES; lane++)
            top = tops[lane] > top ? tops[lane] : top;
        best = count - 1;
        for (size_t lane = 0; lane < DOUBLE_LANES; lane++) {
            size_t place = ((size_t)starts[lane] + lane) | ((size_t)0 - (tops[lane] < top));
            best = place < best ? place : best;
        }
    }
    for (; next < count; next++) {
        best += (next - best) & ((size_t)0 - (scores[next] > top));
        top = scores[next] > top ? scores[next] : top;
    }
    return best;
}

static void split(double *scores, size_t count, double threshold, bool flipped, int32_t *classes) {
    for (size_t i = 0; i < count; i++) {
        scores[i] -= threshold;
        classes[i] = (int32_t)flipped ^ (scores[i] >= 0);
    }
}

static bool all_finite(const double *scores, size_t count) {
    return reals_finite(scores, sizeof *scores, count);
}

static double squared_norm(const struct tile *tile, size_t row) {
    const real *values = tile->values;
    double norm = 0;
    dense_dots(dense_row(tile, row), 1, dense_row(tile, row), 1, tile->width, &norm, 1, nullptr);
    for (size_t i = tile->starts ? tile->starts[row] : 0; tile->starts && i < tile->starts[row + 1];
         i++)
        norm += values[i] * values[i];
    return norm;
}

static void add(const struct layer *layer, const struct tile *tile, size_t row, size_t output,
                double step) {
    const real times = (real)step, *x = dense_row(tile, row), *values = tile->values;
    const size_t width = layer->width, stride = layer->stride;
    real *w = (real *)layer->weights + layer_dense_at(layer, output, 0);
    for (size_t j = 0; j < width; j += LANES)
        store(w + j, load(w + j) + times * load(x + j));
    if (!tile->starts)
        return;
    const uint32_t *slots = tile->slots;
    w = (real *)layer->weights + layer_sparse_at(layer, output, 0);
    for (size_t i = tile->starts[row], end = tile->starts[row + 1]; i < end; i++)
        w[slots[i] * stride] += times * values[i];
}

static void combine(void *out, double a, const void *x, double b, const void *y, double divisor,
                    size_t count) {
    for (size_t i = 0; i < count; i++) {
        double sum = a * ((const real *)x)[i] + b * ((const real *)y)[i];
        ((real *)out)[i] = (real)(divisor == 1 ? sum : sum / divisor);
    }
}
