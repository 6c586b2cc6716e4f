/* L-BFGS (Liu and Nocedal, 1989) for a convex function, with the orthant rule of Andrew and Gao
 * (2007) for an L1 penalty. The caller evaluates the function, so all that the method remembers is
 * one array, which a checkpoint can hold. */
#pragma once

#include <stddef.h>

struct lbfgs {
    size_t size;
    size_t penalised; /* the leading variables, to which `l1` applies */
    double l1;
    double first_step;
    double *memory; /* lbfgs_memory_size doubles: zeroed at first, but for the trial point */
    /* Multiplies a vector by a guess at the inverse of the Hessian. */
    void (*precondition)(void *context, double *vector);
    void *context;
};

/* What one evaluation showed. */
struct lbfgs_outlook {
    double gain;  /* expected of the next trial; infinite after one that failed */
    double fall;  /* that the last trial achieved */
    size_t pairs; /* of steps and changes of gradient met so far */
};

size_t lbfgs_memory_size(size_t size);
/* Where to evaluate next, and the best point yet. */
double *lbfgs_trial(const struct lbfgs *lbfgs);
double *lbfgs_point(const struct lbfgs *lbfgs);
/* Takes the value and gradient at the trial point, without the L1 penalty, and chooses the next.
 * It overwrites `gradient`. */
struct lbfgs_outlook lbfgs_step(const struct lbfgs *lbfgs, double value, double *gradient);
