/* Finding what a mistyped name was meant to be. */
#pragma once

#include "base/span.h"

struct suggestion {
    struct span typed;
    const char *best; /* null while nothing is close */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *name);
