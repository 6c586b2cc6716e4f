/* Predictions counted apart for each value of the column that the option "by" names. */
#pragma once

#include "metrics/accumulator.h"

/* Zeroed means empty. */
struct subgroups {
    struct dictionary cells;    /* as they are spelt; each count is a subgroup's number */
    struct dictionary keys;     /* those with the same key are one subgroup */
    struct dictionary names;    /* the first spelling of each */
    struct buffer accumulators; /* a struct accumulator each */
    struct buffer key;
};

/* The number of a row's subgroup. */
percep_status subgroups_find(struct subgroups *subgroups, const percep_data *data,
                             const struct block *block, size_t row, size_t *subgroup,
                             percep_error *error);
/* Counts a row that `whole` has just counted. */
percep_status subgroups_add(struct subgroups *subgroups, size_t subgroup,
                            const struct accumulator *whole, const percep_model *model,
                            const percep_data *data, struct outcome outcome, const double *scores,
                            percep_error *error);
void subgroups_free(struct subgroups *subgroups);

static inline struct accumulator *subgroup_state(const struct subgroups *subgroups, size_t number) {
    return (struct accumulator *)subgroups->accumulators.bytes + number;
}
