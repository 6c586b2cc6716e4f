/* Summing a linear model's gradient, and stepping down it. Every sum runs in the order of the rows,
 * so cutting the rows into batches leaves no mark. */
#pragma once

#include "simd/unit_loops.h"

/* As many sums at once as the registers hold. */
enum { BLOCK_ROWS = 4, BLOCK_VECTORS = PARTS == 1 ? 4 : 2 };

/* `outputs` and `vectors` are constants. */
INLINE void add_block(real *sums, size_t sums_width, size_t outputs, size_t vectors,
                      struct units left, const real *right, size_t right_width) {
    vector totals[BLOCK_ROWS * BLOCK_VECTORS];
    UNROLLED for (size_t k = 0; k < outputs; k++) {
        UNROLLED for (size_t v = 0; v < vectors; v++) totals[k * vectors + v] =
            load(sums + k * sums_width + v * LANES);
    }
    for (size_t row = 0; row < left.rows; row++) {
        vector x[2 * BLOCK_VECTORS];
        UNROLLED for (size_t v = 0; v < vectors; v++) x[v] =
            load_once(right + row * right_width + v * LANES);
        UNROLLED for (size_t k = 0; k < outputs; k++) {
            const vector times = broadcast(((const real *)left.values)[row * left.width + k]);
            UNROLLED for (size_t v = 0; v < vectors; v++) totals[k * vectors + v] += times * x[v];
        }
    }
    UNROLLED for (size_t k = 0; k < outputs; k++) {
        UNROLLED for (size_t v = 0; v < vectors; v++)
            store(sums + k * sums_width + v * LANES, totals[k * vectors + v]);
    }
}

/* Adds a strip of a constant number of vectors to every row of `sums`, while it is in the cache. */
INLINE void add_strip(const struct units *sums, size_t column, size_t vectors, struct units left,
                      const struct units *right) {
    const real *x = (const real *)right->values + column;
    for (size_t k = 0, taken = 0; k < sums->rows; k += taken) {
        real *totals = (real *)sums->values + k * sums->width + column;
        taken = sums->rows - k >= BLOCK_ROWS ? BLOCK_ROWS : sums->rows - k >= 2 ? 2 : 1;
        if (taken == BLOCK_ROWS)
            add_block(totals, sums->width, BLOCK_ROWS, vectors, left, x, right->width);
        else if (taken == 2)
            add_block(totals, sums->width, 2, vectors, left, x, right->width);
        else
            add_block(totals, sums->width, 1, vectors, left, x, right->width);
        left.values = (real *)left.values + taken;
    }
}

static void add_outer_products(const struct units *sums, size_t columns, const struct units *left,
                               const struct units *right) {
    enum { ROWS_IN_CACHE = 64, STRIP = BLOCK_VECTORS * LANES, PAIR = 2 * LANES };
    for (size_t first = 0; first < left->rows; first += ROWS_IN_CACHE) {
        const size_t rows = left->rows - first < ROWS_IN_CACHE ? left->rows - first : ROWS_IN_CACHE;
        const struct units a = {(real *)left->values + first * left->width, rows, left->width};
        const struct units b = {(real *)right->values + first * right->width, rows, right->width};
        size_t j = 0;
        for (; j + STRIP <= columns; j += STRIP)
            add_strip(sums, j, BLOCK_VECTORS, a, &b);
        for (; STRIP > PAIR && j + PAIR <= columns; j += PAIR)
            add_strip(sums, j, 2, a, &b);
        for (; j < columns; j += LANES)
            add_strip(sums, j, 1, a, &b);
    }
}

static void add_entries(const struct layer *gradient, const struct tile *tile, size_t first,
                        const struct units *errors) {
    real *sums = (real *)gradient->weights + layer_sparse_at(gradient, 0, 0);
    const real *values = tile->values;
    const uint32_t *slots = tile->slots;
    const size_t stride = gradient->stride;
    for (size_t row = 0; row < errors->rows; row++) {
        const real *error = (const real *)errors->values + row * stride, only = *error;
        const size_t start = tile->starts[first + row], end = tile->starts[first + row + 1];
        for (size_t i = start; stride == 1 && i < end; i++)
            sums[slots[i]] += values[i] * only;
        for (size_t i = start; stride > 1 && i < end; i++)
            add_multiple(sums + slots[i] * stride, values[i], error, stride);
    }
}

static void adagrad(const struct adagrad *step, void *weights, void *squares, void *gradient,
                    size_t count) {
    real *restrict w = weights, *restrict v = squares, *restrict g = gradient;
    const real rate = (real)step->rate, damping = (real)step->damping;
    const real l1 = (real)step->l1, l2 = (real)step->l2;
    for (size_t i = 0; g && i < count; i++) {
        v[i] += g[i] * g[i];
        w[i] -= rate * g[i] / ROOT(v[i] + damping);
        g[i] = 0;
    }
    for (size_t i = 0; (l1 > 0 || l2 > 0) && i < count; i++) {
        const real own_rate = rate / ROOT(v[i] + damping), left = MAGNITUDE(w[i]) - own_rate * l1;
        w[i] = left > NEGLIGIBLE ? real_with_sign(left, w[i]) / (1 + own_rate * l2) : 0;
    }
}

/* One weight of each of `count` slots, which are all different. Gathering many first lets the roots
 * and quotients go a line at a time, and not wait for the stores that they read. */
enum { GATHERED = 8 * LINE };
INLINE void adagrad_slots(const struct adagrad *step, real *w, real *v, const uint32_t *slots,
                          const real *values, size_t count, real error) {
    const real rate = (real)step->rate * error, damping = (real)step->damping;
    real x[GATHERED + LINE], sums[GATHERED + LINE];
    for (size_t k = 0; k < LINE; k++)
        x[count / LINE * LINE + k] = sums[count / LINE * LINE + k] = 0;
    for (size_t i = 0; i < count; i++) {
        x[i] = values[i];
        sums[i] = v[slots[i]] += (x[i] * error) * (x[i] * error);
    }
    for (size_t first = 0; first < count; first += LINE) {
        _Pragma("GCC unroll 1") for (size_t i = first; i < first + LINE; i++) x[i] =
            rate * x[i] / ROOT(sums[i] + damping);
    }
    for (size_t i = 0; i < count; i++)
        w[slots[i]] -= x[i];
}

/* A line of outputs, for each of a row's entries. */
INLINE void adagrad_lines(const struct adagrad *step, real *restrict w, real *restrict v,
                          const real *restrict errors, const struct tile *tile, size_t row,
                          size_t stride) {
    const real rate = (real)step->rate, damping = (real)step->damping;
    for (size_t i = tile->starts[row], end = tile->starts[row + 1]; i < end; i++) {
        const size_t at = tile->slots[i] * stride;
        const real x = ((const real *)tile->values)[i];

        if (i + SLOTS_AHEAD < end)
            __builtin_prefetch(v + tile->slots[i + SLOTS_AHEAD] * stride);
        _Pragma("GCC unroll 1") for (size_t k = 0; k < LINE; k++) {
            const real slope = x * errors[k];
            v[at + k] += slope * slope;
            w[at + k] -= rate * slope / ROOT(v[at + k] + damping);
        }
    }
}

static void adagrad_row(const struct adagrad *step, const struct layer *layer,
                        const struct layer *squares, const struct tile *tile, size_t row,
                        const void *errors) {
    real *w = (real *)layer->weights + layer_sparse_at(layer, 0, 0);
    real *v = (real *)squares->weights + layer_sparse_at(layer, 0, 0);
    const real *error = errors, least = (real)step->least_error;
    if (layer->stride == 1) {
        for (size_t i = tile->starts[row], end = tile->starts[row + 1];
             MAGNITUDE(*error) > least && i < end; i += GATHERED)
            adagrad_slots(step, w, v, tile->slots + i, (const real *)tile->values + i,
                          end - i < GATHERED ? end - i : GATHERED, *error);
        return;
    }
    for (size_t first = 0; first < layer->stride; first += LINE) {
        int large = 0;
        for (size_t k = 0; k < LINE; k++)
            large |= MAGNITUDE(error[first + k]) > least;
        if (large)
            adagrad_lines(step, w + first, v + first, error + first, tile, row, layer->stride);
    }
}

static double dot(const void *a, const void *b, size_t count) {
    const real *x = a, *y = b;
    vector sums[PARTS] = {};
    size_t i = 0;
    for (; i + LINE <= count; i += LINE) {
        UNROLLED for (size_t p = 0; p < PARTS; p++) sums[p] +=
            load(x + i + p * LANES) * load(y + i + p * LANES);
    }
    real sum = fold(sums);
    for (; i < count; i++)
        sum += x[i] * y[i];
    return sum;
}

static void add_scaled(void *target, double times, const void *source, size_t count) {
    real *restrict y = target;
    const real *restrict x = source, a = (real)times;
    for (size_t i = 0; i < count; i++)
        y[i] += a * x[i];
}
