/* Kernels between a layer's weights and encoded rows. */
#pragma once

#include "kernel/vector.h"

#include <math.h>

/* As many sums at once as the registers hold. */
enum {
    OUTPUTS_AT_ONCE = PARTS == 2 ? 3 : 4,
    ROWS_AT_ONCE = PARTS == 1   ? 4
                   : PARTS == 2 ? 2
                                : 1,
    SPARSE_VECTORS_AT_ONCE = PARTS > 8 ? PARTS : 8,
};

INLINE const real *dense_row(const struct tile *tile, size_t row) {
    return (const real *)tile->dense + row * tile->width;
}

/* Dot products of `rows` rows with `outputs` outputs; both counts are constants. */
INLINE void dense_dots(const real *w, size_t outputs, const real *x, size_t rows, size_t width,
                       double *dots, size_t dots_per_row) {
    vector sums[ROWS_AT_ONCE][OUTPUTS_AT_ONCE][PARTS];
    UNROLLED for (size_t r = 0; r < rows; r++) {
        UNROLLED for (size_t k = 0; k < outputs; k++) {
            UNROLLED for (size_t p = 0; p < PARTS; p++) sums[r][k][p] = (vector){0};
        }
    }
    for (size_t j = 0; j < width; j += LINE) {
        UNROLLED for (size_t r = 0; r < rows; r++) {
            UNROLLED for (size_t k = 0; k < outputs; k++) {
                UNROLLED for (size_t p = 0; p < PARTS; p++) sums[r][k][p] +=
                    load(w + k * width + j + p * LANES) * load(x + r * width + j + p * LANES);
            }
        }
    }
    UNROLLED for (size_t r = 0; r < rows; r++) {
        UNROLLED for (size_t k = 0; k < outputs; k++) dots[r * dots_per_row + k] = fold(sums[r][k]);
    }
}

INLINE void dense_scores(const struct layer *layer, const real *x, size_t rows, double *dots) {
    const real *w = layer->weights;
    const size_t width = layer->width, outputs = layer->outputs;
    size_t k = 0;
    for (; k + OUTPUTS_AT_ONCE <= outputs; k += OUTPUTS_AT_ONCE)
        dense_dots(w + k * width, OUTPUTS_AT_ONCE, x, rows, width, dots + k, outputs);
    if (OUTPUTS_AT_ONCE > 3 && outputs - k == 3)
        dense_dots(w + k * width, 3, x, rows, width, dots + k, outputs);
    else if (outputs - k == 2)
        dense_dots(w + k * width, 2, x, rows, width, dots + k, outputs);
    else if (outputs - k == 1)
        dense_dots(w + k * width, 1, x, rows, width, dots + k, outputs);
}

/* Four sums hide the latency of the additions. Left to itself, GCC packs each four loads into a
 * vector, which is slower than using them as they come; the empty statement stops that. */
INLINE real sparse_dot(const real *w, const uint32_t *slots, const real *values, size_t count) {
    real sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        UNROLLED for (size_t s = 0; s < 4; s++) {
            size_t slot = slots[i + s];
            __asm__ volatile("" : "+r"(slot));
            sums[s] += w[slot] * values[i + s];
        }
    }
    /* The last few, with no branch on how many they are. */
    UNROLLED for (size_t s = 0; count && s < 3; s++) {
        static const real zero = 0;
        size_t at = i + s < count ? i + s : count - 1;
        const real *const factors[] = {&zero, values + at};
        sums[s] += w[slots[at]] * *factors[i + s < count];
    }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* Adds to `dots` the products for a constant number of lines of outputs, from output `first`. */
INLINE void sparse_dots(const struct layer *layer, size_t first, size_t lines,
                        const struct tile *tile, size_t row, double *dots) {
    enum { SLOTS_AHEAD = 12 };
    const real *w = (const real *)layer->weights + layer_sparse_at(layer, first, 0);
    const real *values = tile->values;
    const size_t stride = layer->stride, end = tile->starts[row + 1];
    const size_t last = tile->starts[tile->rows] - 1;
    vector sums[SPARSE_VECTORS_AT_ONCE];
    UNROLLED for (size_t v = 0; v < lines * PARTS; v++) sums[v] = (vector){0};
    for (size_t i = tile->starts[row]; i < end; i++) {
        const real *later =
            w + tile->slots[i + SLOTS_AHEAD < last ? i + SLOTS_AHEAD : last] * stride;
        const real *weights = w + tile->slots[i] * stride;
        UNROLLED for (size_t line = 0; line < lines; line++)
            __builtin_prefetch(later + line * LINE);
        UNROLLED for (size_t v = 0; v < lines * PARTS; v++) sums[v] +=
            load(weights + v * LANES) * values[i];
    }
    real lanes[SPARSE_VECTORS_AT_ONCE * LANES];
    UNROLLED for (size_t v = 0; v < lines * PARTS; v++) store(lanes + v * LANES, sums[v]);
    for (size_t k = 0; k < lines * LINE && first + k < layer->outputs; k++)
        dots[first + k] += lanes[k];
}

static void sparse_scores(const struct layer *layer, const struct tile *tile, size_t row,
                          double *dots) {
    for (size_t first = 0; first < layer->stride;) {
        size_t left = (layer->stride - first) / LINE;
        size_t lines =
            left < SPARSE_VECTORS_AT_ONCE / PARTS ? left : SPARSE_VECTORS_AT_ONCE / PARTS;
        UNROLLED for (size_t constant = 1; constant <= SPARSE_VECTORS_AT_ONCE / PARTS; constant++) {
            if (lines == constant)
                sparse_dots(layer, first, constant, tile, row, dots);
        }
        first += lines * LINE;
    }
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
                           (const real *)tile->values + start, tile->starts[row + 1] - start);
        }
        scores[0] = scores[0] * factor + bias[0];
        return;
    }
    if (tile->starts)
        sparse_scores(layer, tile, row, scores);
    for (size_t k = 0; k < layer->outputs; k++)
        scores[k] = scores[k] * factor + bias[k];
}

static __attribute__((noinline)) void
score_outputs(const struct layer *layer, const struct tile *tile, size_t row, double *scores) {
    if (layer->width)
        dense_scores(layer, dense_row(tile, row), 1, scores);
    else
        memset(scores, 0, layer->outputs * sizeof *scores);
    finish_scores(layer, tile, row, scores);
}

/* Takes copies, whose fields a loop can keep in registers. */
INLINE double score_only_output(struct layer layer, struct tile tile, size_t row) {
    double score = 0;
    layer.outputs = 1;
    if (layer.width)
        dense_dots(layer.weights, 1, dense_row(&tile, row), 1, layer.width, &score, 1);
    finish_scores(&layer, &tile, row, &score);
    return score;
}

static void score(const struct layer *layer, const struct tile *tile, size_t row, double *scores) {
    if (layer->outputs == 1)
        scores[0] = score_only_output(*layer, *tile, row);
    else
        score_outputs(layer, tile, row, scores);
}

INLINE size_t seek_short_in(struct layer layer, struct tile tile, size_t row, size_t end,
                            struct goal goal, double *score) {
    static const double signs[] = {-1, 1};
    for (; row < end; row++) {
        double sign = signs[goal.classes[row] == goal.positive],
               found = score_only_output(layer, tile, row);
        if (sign * found <= goal.margin) {
            *score = found;
            break;
        }
    }
    return row;
}

static __attribute__((noinline)) size_t seek_short_sparse(const struct layer *layer,
                                                          const struct tile *tile, size_t row,
                                                          size_t end, const struct goal *goal,
                                                          double *score) {
    return seek_short_in(*layer, *tile, row, end, *goal, score);
}

static size_t seek_short(const struct layer *layer, const struct tile *tile, size_t row, size_t end,
                         const struct goal *goal, double *score) {
    if (tile->starts)
        return seek_short_sparse(layer, tile, row, end, goal, score);
    return seek_short_in(*layer, (struct tile){.width = tile->width, .dense = tile->dense}, row,
                         end, *goal, score);
}

static void score_tile(const struct layer *layer, const struct tile *tile, double *scores) {
    size_t row = 0;
    for (; layer->outputs == 1 && row < tile->rows; row++)
        scores[row] = score_only_output(*layer, *tile, row);
    if (layer->outputs == 1)
        return;
    for (; layer->width && row + ROWS_AT_ONCE <= tile->rows; row += ROWS_AT_ONCE)
        dense_scores(layer, dense_row(tile, row), ROWS_AT_ONCE, scores + row * layer->outputs);
    for (size_t done = 0; done < row; done++)
        finish_scores(layer, tile, done, scores + done * layer->outputs);
    for (; row < tile->rows; row++)
        score(layer, tile, row, scores + row * layer->outputs);
}

/* Without branches: which score wins cannot be foreseen. */
static size_t largest(const double *scores, size_t count) {
    enum { WORTH_VECTORS = 24 };
    size_t best = 0, next = 1;
    double top = scores[0];
    if (count >= WORTH_VECTORS) {
        doubles tops = load_doubles(scores);
        doubles_mask starts = {0};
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

static double squared_norm(const struct tile *tile, size_t row) {
    const real *values = tile->values;
    double norm = 0;
    dense_dots(dense_row(tile, row), 1, dense_row(tile, row), 1, tile->width, &norm, 1);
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

INLINE void clip_weight(const struct layer *layer, struct l1_debt debt, size_t at, real x) {
    real *weight = (real *)layer->weights + at, *paid = (real *)debt.paid + at;
    /* No branch depends on the weight: its sign cannot be foreseen. */
    const real before = *weight, factor = (real)layer->factor, sign = real_with_sign(1, before);
    const real left = sign * before - ((real)debt.owed + sign * *paid) * (1 / factor);
    const real moves = (real)((x != 0) & (before != 0));
    const real after = moves * sign * (left + real_with_sign(left, 1)) / 2 + (1 - moves) * before;
    *paid += factor * (after - before);
    *weight = after;
    if (debt.sum)
        ((real *)debt.sum)[at] += (real)debt.clock * (after - before);
}

static void clip(const struct layer *layer, const struct tile *tile, size_t row,
                 const struct l1_debt *debt) {
    const struct layer shape = *layer;
    const struct l1_debt due = *debt;
    const real *x = dense_row(tile, row), *values = tile->values;
    for (size_t k = 0; k < shape.outputs; k++)
        for (size_t j = 0; j < shape.width; j++)
            clip_weight(&shape, due, layer_dense_at(&shape, k, j), x[j]);
    if (!tile->starts)
        return;
    for (size_t i = tile->starts[row]; i < tile->starts[row + 1]; i++)
        for (size_t k = 0; k < shape.outputs; k++)
            clip_weight(&shape, due, layer_sparse_at(&shape, k, tile->slots[i]), values[i]);
}

static void combine(void *out, double a, const void *x, double b, const void *y, double divisor,
                    size_t count) {
    for (size_t i = 0; i < count; i++) {
        double sum = a * ((const real *)x)[i] + b * ((const real *)y)[i];
        ((real *)out)[i] = (real)(divisor == 1 ? sum : sum / divisor);
    }
}
