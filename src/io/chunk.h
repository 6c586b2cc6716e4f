/* A file is cut into chunks of whole records, which workers parse in parallel. */
#pragma once

#include "data/block.h"
#include "data/read_summary.h"
#include "io/source.h"

/* One worker's piece of a file, and what it parsed. */
struct chunk {
    alignas(LINE_BYTES) struct buffer text;
    size_t first_line, records; /* a format that fills no `text` counts its `records` */
    size_t documents_before;    /* in a file of sequences */
    bool last;
    struct block block; /* of doubles; its codes number `values` until they are handed over */
    struct dictionary *values; /* per category column, then the labels, then the groups */
    size_t inputs;             /* one more than the largest sparse index */
    percep_type exact_type;    /* the narrowest that holds every value */
    double largest;
    struct buffer room, cells; /* for the format */
    struct buffer strings, codes;

    struct buffer counts; /* empty, or for each column a size_t of each enum cell_count */
    struct buffer
        unlabelled; /* for each row left out as such, a size_t: how many rows came before it */

    bool marks_in_categories;
    size_t wordy_column; /* from 1, the column of numbers in which a word ended the parse */
    const char *last_row;
    size_t total_words; /* rows whose first cell, which is no input, is a word such as "Total" */
    bool last_row_is_total;
};

static inline size_t label_values(const percep_schema *schema) {
    return schema->categories;
}

static inline size_t group_values(const percep_schema *schema) {
    return schema->categories + 1;
}

/* How many leading bytes are whole records. */
typedef size_t whole_records(const struct source *source, struct span bytes);

/* Fills `text` with the next whole records. That of a text file ends in a line end. */
percep_status chunk_read(struct source *source, struct chunk *chunk, whole_records *whole,
                         percep_error *error);
/* The same where a record is a line. */
percep_status chunk_read_lines(struct source *source, struct chunk *chunk, percep_error *error);
/* The line of a place in the text or, in a binary file, the row in hand. */
size_t chunk_line(const struct source *source, const struct chunk *chunk, const char *at);
void chunk_count(const struct source *source, struct chunk *chunk, size_t column,
                 enum cell_count kind, size_t cells);
void chunk_free(struct chunk *chunk, const percep_schema *schema);
