/* The first records of a table, and what their cells say about each column. */
#pragma once

#include "read/reader.h"

struct record {
    const char *start;
    size_t first_cell, count;
    size_t filled; /* up to its last cell that is not empty */
    bool faulty;
};

struct column_profile {
    struct dictionary values; /* all but the missing, with counts */
    size_t numbers, missing, strings;
};

/* Zeroed means empty. */
struct sample {
    struct buffer records, cells, room;
    size_t count;
    char point;
    size_t width, rows; /* of the profiles */
    struct column_profile *profiles;
};

bool sample_split(struct sample *sample, const struct dialect *dialect, struct span text,
                  size_t most_records);
/* Starts profiles of `width` columns, and adds the records from `first` on that have them all. */
bool sample_profile(struct sample *sample, size_t width, size_t first);
bool sample_profile_record(struct sample *sample, size_t record);
/* The commonest number of cells, and the share of records that have it. */
size_t sample_usual_width(const struct sample *sample, double *share);
enum kind profile_kind(const struct column_profile *profile, struct span name);
void sample_free(struct sample *sample);

static inline const struct record *sample_record(const struct sample *sample, size_t record) {
    return (const struct record *)sample->records.bytes + record;
}

static inline const struct span *sample_cells(const struct sample *sample, size_t record) {
    return (const struct span *)sample->cells.bytes + sample_record(sample, record)->first_cell;
}

bool sample_is_number(const struct sample *sample, struct span cell);
