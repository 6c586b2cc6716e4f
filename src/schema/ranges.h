/* The range of each column of numbers, and the sentinels such as -999 that lie far outside it. */
#pragma once

#include <math.h>

#include "data/scan.h"

enum { MOST_SENTINELS = 4 };

/* Zeroed means empty. */
struct range {
    bool filled[2];
    double low[2],
        high[2]; /* for each of two classes, else the first; without possible sentinels */
    size_t sentinel_count;
    struct tallied {
        double value;
        size_t cells;
    } sentinels[MOST_SENTINELS];
};

void range_add(struct range *range, size_t side, double value, size_t cells);
/* Writes one for each dense number. */
percep_status ranges_measure(const percep_data *data, const percep_options *options,
                             struct range *ranges, percep_error *error);
/* Keeps the sentinels that are far from all other values, if any are `wanted`, and lets the range
 * take in the rest. */
void range_settle(struct range *range, bool wanted);

static inline double range_low(const struct range *range) {
    return fmin(range->filled[0] ? range->low[0] : INFINITY,
                range->filled[1] ? range->low[1] : INFINITY);
}

static inline double range_high(const struct range *range) {
    return fmax(range->filled[0] ? range->high[0] : -INFINITY,
                range->filled[1] ? range->high[1] : -INFINITY);
}

/* Whether a threshold parts the two classes. */
static inline bool range_separates(const struct range *range) {
    return range->filled[0] && range->filled[1] &&
           (range->high[0] < range->low[1] || range->high[1] < range->low[0]);
}
