/* The exponential and the logarithm, from operations that round alike on every machine. */
#pragma once

#include "simd/vector.h"

#include <math.h>

/* Arithmetic on denormal numbers is very slow. Values below NEGLIGIBLE become 0, and e is raised
 * to nothing beyond EXPONENT_LIMIT, so that no product of two results is denormal. */
#if REAL_BYTES == 4
#define NEGLIGIBLE 1e-15F
#define ROOT sqrtf
#define MAGNITUDE fabsf
enum { EXPONENT_LIMIT = 40, FRACTION_BITS = 23, EXPONENT_BIAS = 127, SERIES_TERMS = 7 };
#else
#define NEGLIGIBLE 1e-100
#define ROOT sqrt
#define MAGNITUDE fabs
enum { EXPONENT_LIMIT = 200, FRACTION_BITS = 52, EXPONENT_BIAS = 1023, SERIES_TERMS = 13 };
#endif

INLINE vector every_lane(real value) {
    return (vector){} + value;
}

INLINE vector flush_lanes(vector x) {
    return choose((x < NEGLIGIBLE) & (x > -NEGLIGIBLE), (vector){}, x);
}

INLINE real flush(real x, real least) {
    return MAGNITUDE(x) < least ? 0 : x;
}

/* e^x = 2^n e^r, with n whole and r small enough for a short Taylor series. */
INLINE vector exponential(vector x) {
    const real limit = EXPONENT_LIMIT, rounder = (real)((real_bits)3 << (FRACTION_BITS - 1));
    const real ln2_head = (real)0.693359375, ln2_tail = (real)-2.121944400546905827679e-4;
    x = choose(x < -limit, every_lane(-limit), choose(x > limit, every_lane(limit), x));
    const vector rounded = x * (real)M_LOG2E + rounder, n = rounded - rounder;
    const vector r = x - n * ln2_head - n * ln2_tail;
    vector sum = every_lane(1);
    UNROLLED for (int term = SERIES_TERMS; term > 0; term--) sum = 1 + sum * (r * ((real)1 / term));
    return sum *
           (vector)((((mask)rounded + EXPONENT_BIAS) & (2 * EXPONENT_BIAS + 1)) << FRACTION_BITS);
}

/* For a positive, normal x = 2^n m with m near 1: log m = 2 atanh((m - 1) / (m + 1)). */
INLINE vector logarithm(vector x) {
    const mask root_half = (mask)every_lane((real)M_SQRT1_2), above = (mask)x - root_half;
    const vector m = (vector)((above & (((real_bits)1 << FRACTION_BITS) - 1)) + root_half);
    const vector s = (m - 1) / (m + 1), square = s * s;
    vector sum = {};
    UNROLLED for (int term = SERIES_TERMS - 3; term >= 0; term--) sum =
        (real)2 / (real)(2 * term + 1) + sum * square;
    return __builtin_convertvector(above >> FRACTION_BITS, vector) * (real)M_LN2 + s * sum;
}
