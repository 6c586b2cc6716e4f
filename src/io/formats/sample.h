/* The first records of a table, and what their cells say about each column. */
#pragma once

#include "io/cells.h"
#include "io/table.h"

/* How many records decide the form of a file, and how many cells of each the costlier tests try. */
enum { RECORDS_WEIGHED = 400, CELLS_TRIED = 64 };

struct record {
    const char *start;
    size_t first_cell, count;
    size_t filled; /* up to its last cell that is not empty */
    bool faulty;
};

/* Zeroed means empty. */
struct sample {
    struct buffer records, cells, room;
    size_t count;
    char point;
    size_t width, rows; /* of the profiles */
    struct column_profile *profiles;
};

/* Comments at the top do not count towards `most_records`. */
bool sample_split(struct sample *sample, const struct dialect *dialect, struct span text,
                  size_t most_records);
/* Starts profiles of `width` columns, and adds the records from `first` on that have them all. */
bool sample_profile(struct sample *sample, size_t width, size_t first);
bool sample_profile_record(struct sample *sample, size_t record);
/* Of the first records, but for any comments above them. */
struct shape {
    size_t width, alike; /* the commonest number of cells, and the records that have it */
    double share;        /* of those records among all but a few titles */
    double numbers;      /* how many of their cells are numbers, on average */
};

struct shape sample_shape(const struct sample *sample);
/* Hands over the profiles. */
void sample_describe(struct sample *sample, struct table *table);
void sample_free(struct sample *sample);

static inline const struct record *sample_record(const struct sample *sample, size_t record) {
    return (const struct record *)sample->records.bytes + record;
}

static inline const struct span *sample_cells(const struct sample *sample, size_t record) {
    return (const struct span *)sample->cells.bytes + sample_record(sample, record)->first_cell;
}

bool sample_is_number(const struct sample *sample, struct span cell);
bool sample_is_comment(const struct sample *sample, size_t record);
