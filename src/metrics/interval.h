/* 95% intervals, from leaving out one batch of units at a time. A unit is a group if
 * there are groups, and otherwise a row. */
#pragma once

#include "base/memory.h"

enum { BATCHES = 256 };

struct estimate {
    double value;
    double variance; /* NaN if the rows are independent and the value is a plain share of them */
    double freedom;  /* degrees of it, in the variance */
    double rows;     /* that the value rests on, counting each unit as one */
    double excess;   /* the share by which the true variance exceeds that between units */
};

/* Sets the variance from the values that leaving out each batch gives. NaNs are skipped. */
void estimate_jackknife(struct estimate *estimate, const double *left_out, size_t count);
/* These three leave both ends NaN if the value is. The first is for a rate. */
void estimate_interval(const struct estimate *estimate, double *low, double *high);
/* For a mean loss, of which one bad miss adds about `miss` to the sum. */
void estimate_loss_interval(const struct estimate *estimate, double miss, double *low,
                            double *high);
/* For a number that has no bounds. */
void estimate_even_interval(const struct estimate *estimate, double *low, double *high);
/* Student's 97.5% quantile. */
double t_quantile(double freedom);
