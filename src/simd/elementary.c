#include "simd/elementary.h"

#define REAL_BYTES 8
#define VECTOR_BYTES 8
#include "simd/elementary_loops.h"

#include <float.h>

double portable_exp(double x) {
    return exponential(every_lane(x))[0];
}

double portable_log(double x) {
    if (!(x > 0 && x <= DBL_MAX))
        return x == 0 ? -INFINITY : x > 0 ? x : NAN;
    if (x < DBL_MIN)
        return logarithm(every_lane(x * 0x1p64))[0] - 64 * M_LN2;
    return logarithm(every_lane(x))[0];
}

double softplus(double x) {
    /* The quotient undoes the rounding of the sum. */
    const double odds = portable_exp(-fabs(x)), sum = 1 + odds;
    return fmax(x, 0) + (sum == 1 ? odds : portable_log(sum) * (odds / (sum - 1)));
}
