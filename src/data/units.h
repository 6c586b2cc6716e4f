/* What a split may not divide: a group, a row with its copies, or else a single row. */
#pragma once

#include "data/scan.h"

struct unit {
    uint32_t rows;  /* 0 for a group that has none in the view */
    uint32_t first; /* the number of its first row */
    uint32_t label; /* of most of its rows */
    uint32_t lead;  /* of that label, in the vote */
};

/* Zeroed means empty. */
struct split_units {
    struct unit *of;
    size_t count;
    uint32_t *of_row;   /* per row: its unit plus one, or 0 if it is not in the view */
    uint32_t *sequence; /* the units that have rows, by time or else as they come */
    size_t live;        /* how many those are */
    double *times;      /* per row; null without a time column */
    size_t copies;      /* rows that repeat an earlier one */
};

/* The caller frees `units`, even after a failure. */
percep_status units_find(struct split_units *units, struct view view, const percep_options *options,
                         percep_error *error);
void units_free(struct split_units *units);

static inline const struct unit *unit_at(const struct split_units *units, size_t place) {
    return &units->of[units->sequence[place]];
}
