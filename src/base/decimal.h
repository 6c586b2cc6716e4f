/* Short decimals, held as the doubles nearest to them.
 *
 * Sums and products of such numbers have a known number of places, and floating point misses them
 * by far less than the last one. Rounding to that place gives the exact result back. */
#pragma once

#include <math.h>
#include <stddef.h>

enum { MOST_DECIMAL_PLACES = 15 };

static inline double decimal_scale(size_t places) {
    double scale = 1;
    while (places--)
        scale *= 10;
    return scale;
}

/* The nearest multiple of 1 / `scale`. Zero has no sign. */
static inline double decimal_round(double value, double scale) {
    const double scaled = value * scale;
    return fabs(scaled) < 0x1p52 ? rint(scaled) / scale + 0.0 : value;
}

static inline void decimals_round(double *values, size_t count, double scale) {
    for (size_t i = 0; i < count; i++)
        values[i] = decimal_round(values[i], scale);
}

/* The most places that one of the values has, or MOST_DECIMAL_PLACES if that is fewer. */
static inline size_t decimal_places(const double *values, size_t count) {
    size_t places = 0;
    for (size_t i = 0; i < count; i++)
        while (places < MOST_DECIMAL_PLACES &&
               decimal_round(values[i], decimal_scale(places)) != values[i])
            places++;
    return places;
}
