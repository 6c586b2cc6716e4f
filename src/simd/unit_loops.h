/* Kernels of back-propagation, between the matrix products. */
#pragma once

#include "simd/elementary_loops.h"

INLINE vector unit_output(int activation, vector x) {
    if (activation == ACTIVATION_RELU)
        return choose(x < 0, (vector){}, x);
    if (activation == ACTIVATION_LOGISTIC)
        return 1 / (1 + exponential(-x));
    /* Near 0 the general form cancels its own digits. */
    const real small = REAL_BYTES == 4 ? (real)0.03 : (real)1e-4;
    return choose((x < small) & (x > -small), x - x * flush_lanes(x * x) * ((real)1 / 3),
                  1 - 2 / (1 + exponential(2 * x)));
}

INLINE void activate_as(int activation, struct units units, const real *bias) {
    for (size_t row = 0; row < units.rows; row++) {
        real *x = (real *)units.values + row * units.width;
        for (size_t j = 0; j < units.width; j += LANES)
            store(x + j, unit_output(activation, load(x + j) + load(bias + j)));
    }
}

static void activate(int activation, const struct units *units, const void *bias) {
    if (activation == ACTIVATION_RELU)
        activate_as(ACTIVATION_RELU, *units, bias);
    else if (activation == ACTIVATION_TANH)
        activate_as(ACTIVATION_TANH, *units, bias);
    else
        activate_as(ACTIVATION_LOGISTIC, *units, bias);
}

static void differentiate(int activation, const struct units *units, void *errors) {
    const real *outputs = units->values;
    real *error = errors;
    for (size_t i = 0, count = units->rows * units->width; i < count; i += LANES) {
        const vector y = load(outputs + i), above = load(error + i);
        store(error + i, flush_lanes(activation == ACTIVATION_RELU   ? choose(y > 0, above, y)
                                     : activation == ACTIVATION_TANH ? above * (1 - y * y)
                                                                     : above * (y * (1 - y))));
    }
}

static void sum_rows(const struct units *units, double *sums, size_t count) {
    const real *values = units->values;
    for (size_t j = 0; j < count; j += LINE) {
        vector line[PARTS] = {};
        for (size_t row = 0; row < units->rows; row++) {
            UNROLLED for (size_t p = 0; p < PARTS; p++) line[p] +=
                load(values + row * units->width + j + p * LANES);
        }
        for (size_t k = 0; k < LINE && j + k < count; k++)
            sums[j + k] += line[k / LANES][k % LANES];
    }
}

/* `count` is 1, or whole lines. */
INLINE void add_multiple(real *target, real times, const real *source, size_t count) {
    if (count == 1)
        *target += times * *source;
    for (size_t k = 0; count > 1 && k < count; k += LANES)
        store(target + k, load(target + k) + times * load(source + k));
}

enum { SLOTS_AHEAD = 6 };

INLINE void fetch(const real *weights, size_t count) {
    for (size_t k = 0; k < count; k += LINE)
        __builtin_prefetch(weights + k);
}

INLINE bool is_shared_to(const struct slot_share *share, size_t slot) {
    return (slot / WORD_SLOTS & (share->shares - 1)) == share->number;
}

static void sparse_forward(const struct layer *layer, const struct tile *tile, size_t first,
                           const struct units *units) {
    const real *w = (const real *)layer->weights + layer_sparse_at(layer, 0, 0);
    const real *values = tile->values;
    const uint32_t *slots = tile->slots;
    const size_t stride = layer->stride, last = tile->starts[first + units->rows];
    for (size_t row = 0; row < units->rows; row++) {
        real *sums = (real *)units->values + row * units->width;
        for (size_t i = tile->starts[first + row], end = tile->starts[first + row + 1]; i < end;
             i++) {
            if (i + SLOTS_AHEAD < last)
                fetch(w + slots[i + SLOTS_AHEAD] * stride, stride);
            add_multiple(sums, values[i], w + slots[i] * stride, stride);
        }
    }
}

static void sparse_backward(const struct layer *gradient, const struct tile *tile,
                            const struct units *errors, const struct slot_share *share) {
    real *g = (real *)gradient->weights + layer_sparse_at(gradient, 0, 0);
    const real *values = tile->values;
    const uint32_t *slots = tile->slots;
    const size_t stride = gradient->stride, last = tile->starts[tile->rows];
    for (size_t row = 0; row < tile->rows; row++) {
        const real *error = (const real *)errors->values + row * errors->width;
        for (size_t i = tile->starts[row], end = tile->starts[row + 1]; i < end; i++) {
            const size_t word = slots[i] / WORD_SLOTS;
            const uint64_t bit = (uint64_t)1 << slots[i] % WORD_SLOTS;
            if (i + SLOTS_AHEAD < last && is_shared_to(share, slots[i + SLOTS_AHEAD]))
                fetch(g + slots[i + SLOTS_AHEAD] * stride, stride);
            if (!is_shared_to(share, slots[i]))
                continue;
            if (!(share->touched[word] & bit))
                share->touched[word] |= bit;
            add_multiple(g + slots[i] * stride, values[i], error, stride);
        }
    }
}

static void descend(const struct descent *descent, void *weights, void *gradient, void *mean,
                    void *squares, size_t count) {
    real *restrict w = weights, *restrict g = gradient, *restrict m = mean, *restrict v = squares;
    const real scale = (real)descent->scale, l2 = (real)descent->l2, rate = (real)descent->rate;
    const real momentum = (real)descent->momentum, fresh = (real)(1 - descent->momentum);
    const real memory = (real)descent->memory, novel = (real)(1 - descent->memory);
    const real epsilon = (real)descent->epsilon;
    for (size_t i = 0; !v && i < count; i++) {
        m[i] = flush(momentum * m[i] + (scale * g[i] + l2 * w[i]), NEGLIGIBLE);
        w[i] -= rate * m[i];
        g[i] = 0;
    }
    for (size_t i = 0; v && i < count; i++) {
        const real slope = flush(scale * g[i] + l2 * w[i], NEGLIGIBLE);
        m[i] = flush(momentum * m[i] + fresh * slope, NEGLIGIBLE);
        v[i] = flush(memory * v[i] + novel * slope * slope, NEGLIGIBLE * NEGLIGIBLE);
        w[i] -= rate * m[i] / (ROOT(v[i]) + epsilon);
        g[i] = 0;
    }
}
