/* The table of metrics, and their values with 95% intervals. */
#pragma once

#include "base/arena.h"
#include "metrics/accumulator.h"

struct metric_value {
    const char *name, *label; /* for programs and for people */
    bool rate;                /* from 0 to 1, and the higher the better */
    double value, low, high;  /* NaN where undefined */
    bool loss;                /* the lower the better */
    /* For differences: the value without each batch, and what else its variance has. */
    const double *left_out;
    double excess, least_variance;
};

struct metric_list {
    size_t count;
    struct metric_value *of;
};

/* Every metric that applies. `totals` has the counts of each class, over `units` rows or groups. */
struct metric_list metrics_measure(struct accumulator *state, const struct class_counts *totals,
                                   size_t units, struct arena *arena);
/* All NaN if the list lacks it. */
struct metric_value metric_named(struct metric_list list, const char *name);
/* For each metric that both have, the first's value less the second's. They are of the same rows.
 */
struct metric_list metrics_subtract(struct metric_list first, struct metric_list second,
                                    struct arena *arena);
/* Refuses a name that is no rate and no loss, as a value of the option "metric". */
percep_status metric_check_name(const char *name, percep_error *error);
double f1_of(struct class_counts counts);
