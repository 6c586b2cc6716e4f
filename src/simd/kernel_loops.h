/* Features that bend: the pieces of curves, and similarities to landmarks. */
#pragma once

#include "simd/elementary_loops.h"

static void pieces(const struct pieces *plan, const struct tile *tile) {
    const size_t count = plan->count;
    const real *start = plan->numbers, *slope = start + count, *mean = slope + count;
    for (size_t row = 0; row < tile->rows; row++) {
        real *out = (real *)tile->dense + row * tile->width;
        const real *numbers = out - plan->behind;
        size_t i = 0;
        /* Lanes past a column's last piece are written again for the next column. */
        for (; i + LANES <= count; i += plan->runs[i] < LANES ? plan->runs[i] : LANES) {
            vector share = (numbers[plan->columns[i]] - load(start + i)) * load(slope + i);
            share = choose(share < 0, (vector){}, choose(share > 1, every_lane(1), share));
            store(out + i, share - load(mean + i));
        }
        for (; i < count; i++) {
            const real share = (numbers[plan->columns[i]] - start[i]) * slope[i];
            out[i] = (share < 0 ? 0 : share > 1 ? 1 : share) - mean[i];
        }
    }
}

INLINE vector kernel_term(int function, real x, vector z) {
    if (function == KERNEL_POLY)
        return x * z;
    const vector gap = x - z;
    return function == KERNEL_RBF ? gap * gap : (vector)((mask)gap & ~(mask)broadcast((real)-0.0));
}

INLINE vector kernel_value(int function, const struct kernel *kernel, vector sum) {
    if (kernel->gamma == 0)
        return sum;
    if (function != KERNEL_POLY)
        return flush_lanes(exponential(sum * (real)-kernel->gamma));
    const vector base = sum * (real)kernel->gamma + 1;
    vector power = base;
    for (size_t i = 1; i < kernel->degree; i++)
        power *= base;
    return power;
}

INLINE real soften(real x, real softness) {
    const real far = (real)1e15;
    if (softness == 0)
        return x;
    x = x > far ? far : x < -far ? -far : x;
    return x / ROOT(1 + softness * x * x);
}

INLINE void kernel_row(int function, const struct kernel *kernel, const struct tile *tile,
                       size_t row, const real *x, real *out) {
    enum { RUN = 4 };
    const size_t stride = kernel_stride(kernel->count), columns = kernel->columns;
    for (size_t first = 0; first < stride; first += (size_t)RUN * LANES) {
        const real *z = (const real *)kernel->landmarks + first;
        vector sums[RUN] = {};
        for (size_t j = 0; j < columns; j++) {
            UNROLLED for (size_t v = 0; v < RUN; v++) sums[v] +=
                kernel_term(function, x[j], load(z + j * stride + v * LANES));
        }
        for (size_t i = tile->starts ? tile->starts[row] : 0;
             tile->starts && i < tile->starts[row + 1]; i++) {
            const real value = soften(((const real *)tile->values)[i], (real)kernel->softness);
            UNROLLED for (size_t v = 0; v < RUN; v++) {
                const vector own = load(z + (columns + tile->slots[i]) * stride + v * LANES);
                sums[v] += kernel_term(function, value, own) - kernel_term(function, 0, own);
            }
        }
        UNROLLED for (size_t v = 0; v < RUN; v++) {
            if (tile->starts)
                sums[v] += load(z + kernel->features * stride + v * LANES);
            store(out + first + v * LANES, kernel_value(function, kernel, sums[v]));
        }
    }
}

static void kernel_rows(const struct kernel *kernel, const struct tile *tile, size_t first,
                        void *room, const struct units *out) {
    real *x = room;
    for (size_t row = first; row < first + out->rows; row++) {
        for (size_t j = 0; j < kernel->columns; j++)
            x[j] =
                soften(((const real *)tile->dense)[row * tile->width + j], (real)kernel->softness);
        real *values = (real *)out->values + (row - first) * out->width;
        if (kernel->function == KERNEL_RBF)
            kernel_row(KERNEL_RBF, kernel, tile, row, x, values);
        else if (kernel->function == KERNEL_LAPLACE)
            kernel_row(KERNEL_LAPLACE, kernel, tile, row, x, values);
        else
            kernel_row(KERNEL_POLY, kernel, tile, row, x, values);
    }
}
