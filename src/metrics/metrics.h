/* The table of metrics, and their values with 95% intervals. */
#pragma once

#include "base/arena.h"
#include "metrics/accumulator.h"

struct metric_value {
    const char *name, *label; /* for programs and for people */
    bool rate;                /* from 0 to 1, with an interval; otherwise a loss, with none */
    double value, low, high;  /* NaN where undefined */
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
double f1_of(struct class_counts counts);
