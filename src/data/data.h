/* A data set: its columns, and a source of its rows. */
#pragma once

#include "config/options.h"
#include "data/block.h"
#include "data/read_summary.h"
#include "data/schema.h"
#include "data/spool.h"

struct scan;

/* Files that are read as they are scanned. */
struct lazy_rows {
    void *context;
    percep_status (*scan)(void *context, const struct scan *scan, percep_error *error);
    void (*free)(void *context);
};

/* A pipe that is read for one pass. `next` replaces the data's rows with those that follow. */
struct pieces_of_rows {
    void *context;
    percep_status (*next)(void *context, bool *more, percep_error *error);
    void (*free)(void *context);
};

struct percep_data {
    /* Codes in the rows number its levels and classes, in no particular order. Data made for a
     * model has exactly that model's levels. */
    percep_schema schema;
    bool classes_in_order; /* the caller chose the order, so a model keeps it */
    struct dictionary groups;
    struct dictionary copied;          /* names of the cells that follow each row's free text */
    size_t time_cell, subgroup_cell;   /* places among those, from 1; 0 if there is none */
    struct read_summary *read_summary; /* null unless the rows come from files */
    double read_seconds;

    size_t channels; /* not 0 if each row is a signal of so many, one after another */
    size_t rows;
    size_t live_rows; /* those whose weight is not 0 */
    size_t bytes;

    /* The rows are in one of these three. */
    struct block block;
    struct spool *spool;
    struct lazy_rows lazy;

    struct pieces_of_rows pieces;
    struct transposition *transposition; /* if `block` is by column; see data_need_rows */

    size_t *live; /* the live rows of `block`, if it has others */
};

/* About how large a row is; 1 while that is unknown. */
static inline size_t data_row_bytes(const percep_data *data) {
    return data->lazy.scan ? 1 : data->bytes / (data->rows + 1) + 1;
}

/* One of a row's copied cells, counted from 1. */
static inline const char *data_cell(const percep_data *data, const struct block *block, size_t row,
                                    size_t cell) {
    return block_string(block, row, data->schema.texts + cell - 1);
}

static inline const char *data_cell_name(const percep_data *data, size_t cell) {
    return dictionary_name(&data->copied, cell - 1);
}

/* Predicting can read a matrix in column order as it is, so the copy in row order is put off until
 * something calls this. Threads that share the data may do so at once. */
percep_status data_need_rows(const percep_data *data, percep_error *error);
void transposition_free(struct transposition *transposition);
/* Counts and lists the live rows of `block`. */
percep_status data_settle(percep_data *data, percep_error *error);
