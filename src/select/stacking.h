/* Non-negative weights for a sum of several models' log odds, fitted on held-out rows. */
#pragma once

#include "base/memory.h"

enum { MOST_STACKED = 4 };

struct stack {
    size_t models, rows, outputs;
    const double *scores[MOST_STACKED]; /* `outputs` a row */
    const struct stack_row {
        size_t class; /* with one output, 1 if positive */
        double weight;
    } *truth;
};

/* The mean log loss of a sum with these weights. If `gaps` is not null, each row's loss is added to
 * it, times `sign`. */
double stack_loss(const struct stack *stack, const double *weights, double *gaps, double sign);
/* Those that are 0 on entry stay so. */
void stack_fit(const struct stack *stack, double *weights);
