/* The one way to visit rows, whether they are in memory, in a spool or still in their files. */
#pragma once

#include "data/data.h"
#include "parallel/pipeline.h"

/* Some rows of a data set. Rows of weight 0 are never among them. */
struct view {
    const percep_data *data;
    const uint8_t *chosen; /* a byte per row, or null for all */
    size_t rows;
};

static inline struct view view_of(const percep_data *data) {
    return (struct view){data, nullptr, data->live_rows};
}

/* A piece of a scan: these rows of this block, in this order. */
struct rows {
    const struct block *block;
    const size_t *index;
    size_t count;
    /* The shuffled windows that the rows come from, where it pays to fetch those ahead. */
    const struct order *order;
    size_t first_window, windows;
    bool fetched; /* into the cache, by rows_part */
};

static inline struct rows rows_after(struct rows rows, size_t skipped) {
    rows.index += skipped;
    rows.count -= skipped;
    return rows;
}

/* For rows that are in order. */
static inline bool rows_are_neighbours(const struct rows *rows) {
    return rows->index[rows->count - 1] - rows->index[0] == rows->count - 1;
}

static inline size_t rows_parts(const struct rows *rows) {
    return rows->order ? rows->windows : 1;
}

/* One part of a piece, fetched into the cache. Short rows arrive sooner a run at a time than in the
 * order they are used. */
struct rows rows_part(const struct rows *rows, size_t part);

typedef percep_status scan_step(void *context, size_t worker, const struct rows *rows,
                                percep_error *error);

/* `work` runs in parallel; `commit`, which is optional, follows it on the same worker, a piece at a
 * time and in order. Rows still in their files have labels and groups in `commit` only. */
struct scan {
    struct view view;
    void *context;
    scan_step *work, *commit;
    size_t workers;
    struct persistent_pool *persistent; /* optional */
    size_t piece_rows;                  /* not for rows still in their files */
    size_t result_bytes; /* that the steps make of each row, where that may dwarf the row */
    bool by_column;      /* the steps read a block in column order as it is */

    bool shuffle;
    size_t seed, epoch;

    const percep_listener *listener;
    const char *stage;
    double from, to;
};

/* A scan in order, with pieces and workers to suit `row_bytes` of work a row. */
struct scan scan_plan(struct view view, const percep_options *options, const char *stage,
                      size_t row_bytes);
percep_status scan_run(const struct scan *scan, percep_error *error);
