/* Exact arithmetic for exercises: where every number is a short decimal, so is every weight and
 * score, and a score that is 0 on paper must be 0 here. See base/decimal.h. */
#pragma once

#include "learn/lazy_weights.h"
#include "learn/small_table.h"

struct exact {
    double weight_scale; /* weights are multiples of its inverse; 0 if the run is not exact */
    size_t score_places;
    double largest_input;
};

/* Decides whether the run is exact, and sets the objective's `score_scale`. It may fill `table`. */
percep_status exact_open(struct exact *exact, struct training *training, struct small_table *table,
                         percep_error *error);
/* Takes the error out of weights that have just moved. */
void exact_settle(const struct exact *exact, const struct lazy_weights *lazy, percep_model *model);
/* The same for an average that was just published. */
void exact_settle_average(const struct exact *exact, const struct lazy_weights *lazy,
                          struct layer *average);
