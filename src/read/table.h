/* What the formats with columns share. */
#pragma once

#include "read/sample.h"

/* dialect.c: settles the layout's dialect from the start of the file. `share` is that of the
 * records which it splits into the usual number of cells, or 0 if that number is 1. */
percep_status dialect_guess(struct span start, const char *separator, bool spaces,
                            struct dialect *dialect, double *share, percep_error *error);
/* The decimal mark that the sample's cells use. */
char dialect_point(const struct sample *sample);
/* Refuses an input column whose points could as well mark thousands, as in 950 and 1.250. */
percep_status dialect_check_points(const struct reader *reader, const struct sample *sample,
                                   percep_error *error);

/* header.c: finds the header, or the lack of one; names the columns; profiles the rows; and
 * says where they begin. */
percep_status header_find(struct reader *reader, struct sample *sample, const char **rows,
                          percep_error *error);
/* Adds a column to the layout, under a distinct name. An empty one becomes its number. */
percep_status layout_add_name(struct layout *layout, struct span name, percep_error *error);

/* guess.c: any kind but constant. `sample` may be NULL if the layout declares its columns. */
enum kind guess_kind(const struct layout *layout, const struct sample *sample, size_t column);
/* groups.c: makes an unused identifier that repeats the group, if the task has a use for one. */
void groups_guess(struct reader *reader, const struct sample *sample);

/* review.c */
/* A textbook run takes its numbers as they are, a column of ones included. */
bool takes_constants(const percep_options *options);
/* Puts the number of inputs of each kind in the read summary. */
void summarise_columns(percep_data *data);

static inline bool role_is_input(enum role role) {
    return role >= ROLE_NUMBER && role <= ROLE_TEXT;
}

/* assign.c: decides the role of each column of the first file, and makes the data's schema. */
percep_status columns_assign(struct reader *reader, const struct sample *sample,
                             percep_error *error);
/* match.c: finds the columns of the data's schema among the file's. */
percep_status columns_match(struct reader *reader, percep_error *error);
/* Whether a file without a header can have this many columns. */
bool columns_count_fits(const struct reader *reader, size_t count);
/* Whether both counts fit, and would give some cell different meanings. */
bool columns_counts_conflict(const struct reader *reader, size_t fewer, size_t more);
/* Does one or the other, once the layout has its names. `sample` has profiles of those columns. */
percep_status columns_settle(struct reader *reader, const struct sample *sample,
                             percep_error *error);

/* table.c */
size_t table_whole(const struct layout *layout, struct span text);
percep_status table_parse(const struct reader *reader, struct chunk *chunk, percep_error *error);

/* row.c: building one row of a chunk from cells. */
struct row {
    const struct reader *reader;
    struct chunk *chunk;
    const char *start; /* of its record */
    double *numbers;   /* NULL if they are sparse */
    int32_t *codes;
    struct span *strings;
    double weight;
};

percep_status row_begin(struct row *row, const char *start, percep_error *error);
percep_status row_take(struct row *row, size_t column, struct span cell, percep_error *error);
percep_status row_end(struct row *row, percep_error *error);
/* Appends a sparse entry to the chunk's open row. */
void chunk_add_entry(struct chunk *chunk, size_t index, double value);
/* Sorts the open row's entries and closes it. Returns an index that it has twice, or NONE. */
size_t chunk_end_entries(struct chunk *chunk);
