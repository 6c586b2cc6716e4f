/* Products of a layer's weights with the sparse part of a row. */
#pragma once

#include "simd/vector.h"

enum { SPARSE_VECTORS_AT_ONCE = PARTS > 8 ? PARTS : 8 };

INLINE bool outgrows_cache(size_t bytes) {
    return bytes > 2 << 20;
}

/* Asks for the items of `table` that will be needed a little after entries `start` to `end`. */
INLINE void fetch_later(const void *table, size_t item_size, const uint32_t *slots, size_t start,
                        size_t end, size_t count) {
    enum { AHEAD = 128, STEP = 8 };
    for (size_t i = start + AHEAD; i < end + AHEAD && i + STEP <= count; i += STEP) {
        UNROLLED for (size_t s = 0; s < STEP; s++)
            __builtin_prefetch((const char *)table + slots[i + s] * item_size, 0, TO_SECOND_CACHE);
    }
}

enum { SPARSE_SUMS = 4, SPARSE_STEP = 2 * SPARSE_SUMS };
typedef VECTOR_OF(real, SPARSE_SUMS) sparse_sums;
typedef VECTOR_OF(real_bits, SPARSE_SUMS) sparse_mask;

/* Loads are what this waits for, so slots come two to a load. A gather instruction is slower. */
INLINE void add_products(sparse_sums *sums, const real *w, const uint32_t *slots,
                         const real *values, const real_bits *kept) {
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first slot is the low half");
    UNROLLED for (size_t i = 0; i < SPARSE_STEP; i += SPARSE_SUMS) {
        uint64_t pairs[2];
        memcpy(pairs, slots + i, sizeof pairs);
        const sparse_sums products = (sparse_sums){w[(uint32_t)pairs[0]], w[pairs[0] >> 32],
                                                   w[(uint32_t)pairs[1]], w[pairs[1] >> 32]} *
                                     UNALIGNED(real, SPARSE_SUMS, values + i);
        *sums +=
            kept
                ? (sparse_sums)((sparse_mask)products & UNALIGNED(real_bits, SPARSE_SUMS, kept + i))
                : products;
    }
}

/* `readable` entries follow `slots`. The last step reads on into the next row and drops those
 * products, so that a row has only one branch that cannot be foreseen. */
INLINE real sparse_dot(const real *w, const uint32_t *slots, const real *values, size_t count,
                       size_t readable) {
    enum { ENTRIES_AHEAD = 256 };
    static const real_bits kept[2 * SPARSE_STEP] = {-1, -1, -1, -1, -1, -1, -1, -1};
    sparse_sums sums = {};
    const size_t whole = count ? (count - 1) / SPARSE_STEP * SPARSE_STEP : 0;
    for (size_t i = 0; i < whole; i += SPARSE_STEP) {
        __builtin_prefetch(slots + i + ENTRIES_AHEAD);
        __builtin_prefetch(values + i + ENTRIES_AHEAD);
        add_products(&sums, w, slots + i, values + i, nullptr);
    }
    if (__builtin_expect(whole + SPARSE_STEP <= readable, 1)) {
        __builtin_prefetch(slots + whole + ENTRIES_AHEAD);
        __builtin_prefetch(values + whole + ENTRIES_AHEAD);
        add_products(&sums, w, slots + whole, values + whole, kept + SPARSE_STEP - (count - whole));
    } else {
        UNROLLED for (size_t i = 0; i < SPARSE_STEP; i++) {
            if (whole + i < count)
                sums[i % SPARSE_SUMS] += w[slots[whole + i]] * values[whole + i];
        }
    }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* Adds to `dots` the products for a constant number of lines of outputs, from output `first`. */
INLINE void sparse_dots(const struct layer *layer, size_t first, size_t lines,
                        const struct tile *tile, size_t row, double *dots) {
    enum { ENTRIES_AHEAD = 12 };
    const real *w = (const real *)layer->weights + layer_sparse_at(layer, first, 0);
    const real *values = tile->values;
    const size_t stride = layer->stride, end = tile->starts[row + 1];
    const size_t last = tile->starts[tile->rows] - 1;
    vector sums[SPARSE_VECTORS_AT_ONCE];
    UNROLLED for (size_t v = 0; v < lines * PARTS; v++) sums[v] = (vector){};
    for (size_t i = tile->starts[row]; i < end; i++) {
        const real *later =
            w + tile->slots[i + ENTRIES_AHEAD < last ? i + ENTRIES_AHEAD : last] * stride;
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
