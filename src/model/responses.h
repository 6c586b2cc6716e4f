/* The curves of a linear model with the option "curves": what each number adds to a score. */
#pragma once

#include "base/arena.h"
#include "model/weights.h"

struct response {
    const char *column;
    size_t output, count;   /* of several scores, the one that the column moves most */
    double *knots, *scores; /* a score is 0 for the mean row */
    double *shares;         /* of the training rows that lie below each knot */
    double strength;
};

struct responses {
    size_t count;
    struct response *of; /* the strongest first */
};

struct responses responses_of(const struct raw_weights *raw, struct arena *arena);
