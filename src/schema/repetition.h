/* How the values of a column repeat, and whether the label does with them. */
#pragma once

#include "data/recast.h"
#include "data/scan.h"

/* Of the rows that have a value. Set the first two fields, and zero the rest. */
struct repetition {
    struct origin origin;
    bool in_full; /* otherwise the count stops once the column can identify nothing */
    bool stopped;
    size_t rows, steps, rises,
        changes; /* from the row before: by just 1, by 0 or more, and by any amount */
    double last;
    /* In large data these are of a sample of the values, one in `sampling`. */
    size_t sampling, repeats, conflicts; /* the last: repeats with another label than the first */
    struct keymap values;
    struct buffer labels; /* an int32_t for each of `values` */
};

percep_status repetitions_count(const percep_data *data, const percep_options *options,
                                struct repetition *columns, size_t count, percep_error *error);
/* How often the label changes along the values in their order. */
percep_status repetition_label_changes(const struct repetition *column, size_t *changes,
                                       percep_error *error);
void repetition_free(struct repetition *column);
