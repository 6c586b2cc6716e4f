/* All the training rows of a small table, encoded, as one tile. Zeroed means empty. */
#pragma once

#include "learn/learner.h"

struct small_table {
    struct tile tile;
    struct buffer dense, starts, slots, values;
    struct buffer classes, weights; /* an int32_t and a double for each row */
};

/* Does nothing if the table has its rows already. Free it even after a failure. */
percep_status small_table_fill(struct small_table *table, const struct training *training,
                               percep_error *error);
void small_table_free(struct small_table *table);
