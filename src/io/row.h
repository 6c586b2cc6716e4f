/* Building one row of a chunk from its cells, as the source's binding directs. */
#pragma once

#include "io/chunk.h"

/* Set `source` and `chunk`, and zero the rest. */
struct row {
    const struct source *source;
    struct chunk *chunk;
    const char *start; /* of its record in the chunk's text; unused in a binary file */
    double *numbers;   /* a format may write a destination's `run` of finite numbers here */
    int32_t *codes;
    struct span *strings;
    double weight;
    bool unlabelled;
    size_t sizes[PART_COUNT]; /* of the block before it */
};

percep_status row_begin(struct row *row, const char *start, percep_error *error);
/* A dense row needs each of its columns. `cell` must last until the row ends. */
percep_status row_take(struct row *row, size_t column, struct span cell, percep_error *error);
percep_status row_end(struct row *row, percep_error *error);

/* For a table that has no columns. Entries may come in any order. */
percep_status row_take_label(struct row *row, struct span label, percep_error *error);
/* Adds one label to the row's set, or the next tag to its sequence. */
percep_status row_take_target(struct row *row, struct span label, percep_error *error);
percep_status row_take_group(struct row *row, struct span name, percep_error *error);
/* For a row that has several labels: refuses it unless the data has sets of them. */
percep_status row_need_sets(struct row *row, percep_error *error);
void row_take_entry(struct row *row, size_t index, double value);

#define fail_in_row(row, error, ...)                                                               \
    fail_on_line((row)->source, chunk_line((row)->source, (row)->chunk, (row)->start), error,      \
                 __VA_ARGS__)
