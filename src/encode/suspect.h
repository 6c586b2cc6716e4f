/* What makes a number wild, and the inputs that may hold one. wild.c looks through those. */
#pragma once

#include "base/memory.h"

#include <math.h>

/* A few values are wild if they lie this many times the range of all the others beyond that range.
 * A long tail has no such gap. Counts that are mostly 0 have a narrow range, so theirs is wider. */
enum { WILD_GAP = 4, WILD_GAP_AMONG_ZEROS = 40 };

enum {
    FEW_VALUES = 30, /* too few to tell what is usual */
    LEAST_NONZERO = 6,
    /* One value in a hundred, if all alike, would lie 10 deviations out. */
    SURELY_TAME_DEVIATIONS = 4,
};

struct suspect {
    size_t input, column; /* the column is NONE for a slot */
    double least, most;   /* no value between these is wild */
    double low, high;     /* of the values known to be tame */
    double values;        /* how many there are */
    bool sparse;          /* most are 0 */
};

static inline double most_wild(double values) {
    return floor(fmax(values / 100, fmin(3, values / FEW_VALUES)));
}

/* `reach` is that of the farthest value, in deviations to which the wild ones have added. Without
 * them it would be 15 or more. */
static inline bool wild_possible(double values, double nonzero, double reach) {
    return values >= FEW_VALUES && nonzero >= LEAST_NONZERO &&
           reach * reach * (1.0 / (15 * 15) + most_wild(values) / values) > 0.8;
}

/* `typical` is the root mean square of the values other than 0. Either the farthest stands out from
 * it, or those values are so few that it is most of their sum. */
static inline bool wild_possible_among_zeros(double reach, double typical, double nonzero) {
    const double ratio = reach / typical;
    return nonzero >= LEAST_NONZERO &&
           ratio * ratio * most_wild(fmax(nonzero, FEW_VALUES)) > 0.9 * nonzero;
}
