/* The vector type of one build of the kernels. The build defines REAL_BYTES (4 or 8) and
 * VECTOR_BYTES (16, 32 or 64; for the plain version, REAL_BYTES). */
#pragma once

#include "simd/simd.h"

#include <string.h>

#define INLINE [[gnu::always_inline]] static inline
#define UNROLLED _Pragma("GCC unroll 16")
#define VECTOR_OF(type, lanes) type __attribute__((vector_size(sizeof(type) * (lanes))))

#if REAL_BYTES == 4
typedef float real;
typedef int32_t real_bits;
#define real_with_sign __builtin_copysignf
#else
typedef double real;
typedef int64_t real_bits;
#define real_with_sign __builtin_copysign
#endif

enum {
    LANES = VECTOR_BYTES / REAL_BYTES,
    LINE = LINE_BYTES / REAL_BYTES,
    PARTS = LINE / LANES, /* vectors in a line */
    DOUBLE_LANES = VECTOR_BYTES > 8 ? VECTOR_BYTES / 8 : 1,
};

typedef VECTOR_OF(real, LANES) vector;
typedef VECTOR_OF(real_bits, LANES) mask;
typedef VECTOR_OF(double, DOUBLE_LANES) doubles;
typedef VECTOR_OF(int64_t, DOUBLE_LANES) doubles_mask;

/* A vector at any address. With memcpy instead, GCC also keeps a copy on the stack. */
#define UNALIGNED(type, lanes, address)                                                            \
    (*(struct __attribute__((packed, may_alias)) {                                                 \
        VECTOR_OF(type, lanes) lanes_there;                                                        \
    } *)(address))                                                                                 \
        .lanes_there

INLINE vector load(const real *source) {
    return UNALIGNED(real, LANES, source);
}

/* For a vector that is used several times. On x86, GCC would load it again for each. */
INLINE vector load_once(const real *source) {
    vector loaded = load(source);
#if defined(__x86_64__) && VECTOR_BYTES >= 16
    __asm__("" : "+v"(loaded));
#endif
    return loaded;
}

INLINE void store(real *target, vector value) {
    UNALIGNED(real, LANES, target) = value;
}

INLINE vector broadcast(real value) {
    return value - (vector){};
}

INLINE doubles load_doubles(const double *source) {
    return UNALIGNED(double, DOUBLE_LANES, source);
}

INLINE void store_doubles(double *target, doubles value) {
    UNALIGNED(double, DOUBLE_LANES, target) = value;
}

INLINE vector choose(mask condition, vector yes, vector no) {
    return (vector)((condition & (mask)yes) | (~condition & (mask)no));
}

INLINE doubles choose_doubles(doubles_mask condition, doubles yes, doubles no) {
    return (doubles)((condition & (doubles_mask)yes) | (~condition & (doubles_mask)no));
}

#define TWO_LANES(f, first) f(first), f((first) + 1)
#define FOUR_LANES(f, first) TWO_LANES(f, first), TWO_LANES(f, (first) + 2)
#define EIGHT_LANES(f, first) FOUR_LANES(f, first), FOUR_LANES(f, (first) + 4)
#if VECTOR_BYTES / REAL_BYTES == 16
#define EACH_LANE(f) EIGHT_LANES(f, 0), EIGHT_LANES(f, 8)
#elif VECTOR_BYTES / REAL_BYTES == 8
#define EACH_LANE(f) EIGHT_LANES(f, 0)
#elif VECTOR_BYTES / REAL_BYTES == 4
#define EACH_LANE(f) FOUR_LANES(f, 0)
#elif VECTOR_BYTES / REAL_BYTES == 2
#define EACH_LANE(f) TWO_LANES(f, 0)
#else
#define EACH_LANE(f) f(0)
#endif

/* Seen as runs of a constant `size` lanes, the odd runs of `low` change places with the even runs
 * of `high`. GCC and Clang spell a shuffle differently, and both make one of these. */
INLINE void exchange_runs(vector *low, vector *high, size_t size) {
    const vector a = *low, b = *high;
    (void)b; /* With one lane, nothing is exchanged. */
#define LOW_LANE(lane) ((lane) & size ? b[(lane) ^ size] : a[lane])
#define HIGH_LANE(lane) ((lane) & size ? b[lane] : a[(lane) ^ size])
    *low = (vector){EACH_LANE(LOW_LANE)};
    *high = (vector){EACH_LANE(HIGH_LANE)};
}

INLINE void transpose_square(vector square[LANES]) {
    UNROLLED for (size_t round = 1; round <= 4; round++) {
        const size_t size = LANES >> round;
        UNROLLED for (size_t i = 0; i < LANES; i++) {
            if (size && !(i & size))
                exchange_runs(&square[i], &square[i + size], size);
        }
    }
}

/* Declares `result` as the sum of the two halves of `whole`, a vector of `bytes`. */
#define ADD_HALVES(result, whole, bytes)                                                           \
    const union {                                                                                  \
        VECTOR_OF(real, (bytes) / REAL_BYTES) all;                                                 \
        VECTOR_OF(real, (bytes) / 2 / REAL_BYTES) halves[2];                                       \
    } result##_split = {whole};                                                                    \
    VECTOR_OF(real, (bytes) / 2 / REAL_BYTES)                                                      \
    (result) = result##_split.halves[0] + result##_split.halves[1]

INLINE vector fold_parts(vector *parts) {
    UNROLLED for (size_t half = PARTS / 2; half > 0; half /= 2) {
        UNROLLED for (size_t i = 0; i < half; i++) parts[i] += parts[i + half];
    }
    return parts[0];
}

/* The sum of a line's lanes, folded in halves. */
INLINE real fold(vector *parts) {
    fold_parts(parts);
#if VECTOR_BYTES == 64
    ADD_HALVES(half, parts[0], 64);
    ADD_HALVES(rest, half, 32);
#elif VECTOR_BYTES == 32
    ADD_HALVES(rest, parts[0], 32);
#else
    vector rest = parts[0];
#endif
#if VECTOR_BYTES == REAL_BYTES
    return rest[0];
#elif REAL_BYTES == 8
    return rest[0] + rest[1];
#else
    return (rest[0] + rest[2]) + (rest[1] + rest[3]);
#endif
}

/* `fold` for each of a constant number of lines. They share each step, two to a vector, which takes
 * a third of the instructions. */
INLINE void fold_lines(vector lines[][PARTS], size_t count, real *totals) {
    UNROLLED for (size_t first = 0; first < count; first += LANES) {
        const size_t left = count - first < LANES ? count - first : LANES;
        const size_t taken = left > 8 ? 16 : left > 4 ? 8 : left > 2 ? 4 : left;
        vector some[LANES];
        if (left == 1) {
            totals[first] = fold(lines[first]);
            continue;
        }
        UNROLLED for (size_t i = 0; i < taken; i++) some[i] =
            i < left ? fold_parts(lines[first + i]) : (vector){};
        UNROLLED for (size_t round = 1; round <= 4; round++) {
            const size_t size = LANES >> round, pairs = taken >> round;
            const size_t sums = size ? pairs + !pairs : 0; /* A last one pairs with itself. */
            UNROLLED for (size_t i = 0; i < sums; i++) {
                vector other = some[i + pairs];
                exchange_runs(&some[i], &other, size);
                some[i] += other;
            }
        }
        UNROLLED for (size_t i = 0; i < left; i++) totals[first + i] = some[0][i * (LANES / taken)];
    }
}
