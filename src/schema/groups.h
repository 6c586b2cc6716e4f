/* Finding the identifier that repeats from the first rows alone, where no review follows. Rows of
 * one patient on both sides of a split are a leak, and counting them as independent makes intervals
 * too narrow. */
#pragma once

#include "data/data.h"
#include "io/source.h"

/* Zeroed means none. */
struct grouping {
    struct buffer name; /* has failed if memory ran out */
    bool guessed;
    bool by_stem; /* a group is an identifier without its last number */
};

/* Makes an unused identifier that repeats the group, if the task has a use for one. */
void groups_guess(struct grouping *grouping, struct source *source);
/* Once all rows are read, notes the group, or drops one that never repeats. */
percep_status groups_settle(struct grouping *grouping, const struct request *request,
                            percep_data *data, percep_error *error);
