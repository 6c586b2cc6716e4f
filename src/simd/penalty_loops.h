/* The L1 penalty. */
#pragma once

#include "simd/row_loops.h"

/* Clips a vector of neighbouring weights, given their debts and, if not null, their sums. No branch
 * depends on a weight: its sign cannot be foreseen. */
INLINE void clip_vector(real *weights, real *paid, real *sum, vector x, real factor,
                        struct l1_debt debt) {
    const vector before = load(weights), zero = {};
    const vector sign = choose(before < 0, broadcast(-1), broadcast(1));
    const vector left = sign * before - ((real)debt.owed + sign * load(paid)) * (1 / factor);
    const vector after =
        choose((x != 0) & (before != 0), choose(left < 0, zero, sign * left), before);
    store(paid, load(paid) + factor * (after - before));
    store(weights, after);
    if (sum)
        store(sum, load(sum) + (real)debt.clock * (after - before));
}

INLINE void clip_at(const struct layer *layer, size_t at, vector x, struct l1_debt debt) {
    clip_vector((real *)layer->weights + at, (real *)debt.paid + at,
                debt.sum ? (real *)debt.sum + at : nullptr, x, (real)layer->factor, debt);
}

/* Quicker than comparing a real, which must allow for NaN. */
INLINE bool is_nonzero(const real *value) {
    uint64_t bits = 0;
    memcpy(&bits, value, sizeof *value);
    return bits << (65 - 8 * REAL_BYTES);
}

/* The scattered weights of one output are gathered a line at a time, whatever the vector width, as
 * a slot may come twice. */
INLINE void clip_line(const struct layer *layer, const uint32_t *slots, struct l1_debt debt,
                      bool averaging) {
    real *weights = (real *)layer->weights + layer->width, *paid = (real *)debt.paid + layer->width;
    real *sum = averaging ? (real *)debt.sum + layer->width : nullptr;
    real gathered[3][LINE];
    UNROLLED for (size_t p = 0; p < LINE; p += LANES) {
#define WEIGHT(lane) weights[slots[p + (lane)]]
#define PAID(lane) paid[slots[p + (lane)]]
#define SUM(lane) sum[slots[p + (lane)]]
        store(gathered[0] + p, (vector){EACH_LANE(WEIGHT)});
        store(gathered[1] + p, (vector){EACH_LANE(PAID)});
        if (averaging)
            store(gathered[2] + p, (vector){EACH_LANE(SUM)});
        clip_vector(gathered[0] + p, gathered[1] + p, averaging ? gathered[2] + p : nullptr,
                    broadcast(1), (real)layer->factor, debt);
    }
    UNROLLED for (size_t i = 0; i < LINE; i++) {
        weights[slots[i]] = gathered[0][i];
        paid[slots[i]] = gathered[1][i];
        if (averaging)
            sum[slots[i]] = gathered[2][i];
    }
}

/* The penalty keeps most weights at 0, where it leaves them, so the others are picked out first. */
INLINE void clip_slots(const struct layer *layer, const uint32_t *slots, const real *values,
                       size_t count, struct l1_debt debt, bool averaging) {
    enum { AT_ONCE = 256 };
    const real *weights = (const real *)layer->weights + layer->width;
    for (size_t first = 0; first < count; first += AT_ONCE) {
        uint32_t picked[AT_ONCE + LINE];
        size_t found = 0;
        for (size_t i = first; i < count && i < first + AT_ONCE; i++) {
            picked[found] = slots[i];
            found += (size_t)is_nonzero(weights + slots[i]) & (size_t)is_nonzero(values + i);
        }
        /* A short line repeats its last slot, which then gets the same result each time. */
        for (size_t lane = 0, last = found ? picked[found - 1] : 0; lane < LINE; lane++)
            picked[found + lane] = (uint32_t)last;
        for (size_t i = 0; i < found; i += LINE)
            clip_line(layer, picked + i, debt, averaging);
    }
}

static void clip(const struct layer *layer, const struct tile *tile, size_t row,
                 const struct l1_debt *debt) {
    const struct layer shape = *layer;
    const struct l1_debt due = *debt;
    const real *x = dense_row(tile, row);
    for (size_t k = 0; k < shape.outputs; k++)
        for (size_t j = 0; j < shape.width; j += LANES)
            clip_at(&shape, layer_dense_at(&shape, k, j), load(x + j), due);
    if (!tile->starts)
        return;
    const size_t count = tile->starts[row + 1] - tile->starts[row];
    const uint32_t *slots = tile->slots + tile->starts[row];
    const real *values = (const real *)tile->values + tile->starts[row];
    if (shape.outputs == 1 && due.sum)
        clip_slots(&shape, slots, values, count, due, true);
    else if (shape.outputs == 1)
        clip_slots(&shape, slots, values, count, due, false);
    for (size_t i = 0; shape.outputs > 1 && i < count; i++)
        for (size_t k = 0; k < shape.outputs; k += LANES)
            clip_at(&shape, layer_sparse_at(&shape, k, slots[i]), broadcast(values[i]), due);
}
