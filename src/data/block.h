/* Rows in memory, before any encoding. */
#pragma once

#include "base/memory.h"
#include "simd/simd.h"

/* A part that the rows do not have is empty. */
enum part {
    PART_VALUES,        /* of `type`: `columns` a row, or one per sparse entry */
    PART_INDICES,       /* uint32_t per sparse entry */
    PART_STARTS,        /* size_t per sparse row, and one more */
    PART_TEXT,          /* each row's strings, a NUL after each: free text, then copied cells */
    PART_TEXT_STARTS,   /* size_t per row, and one more */
    PART_TARGETS,       /* int32_t: the labels of sets and sequences; see data/targets.h */
    PART_TARGET_STARTS, /* size_t per row, and one more */
    PART_CODES,         /* int32_t per category column */
    PART_LABELS,        /* int32_t */
    PART_GROUPS,        /* int32_t */
    PART_WEIGHTS,       /* double */
    PART_NUMBERS,       /* size_t: each row's number, where they do not run on from `first_row` */
    PART_COUNT,
};

enum { CODE_MISSING = -1, CODE_UNSEEN = -2 };

/* A part with bytes and no capacity is borrowed. */
struct block {
    size_t rows, first_row;
    percep_type type;
    size_t columns;    /* 0 if the numbers are sparse */
    bool long_indices; /* borrowed indices are int64_t */
    struct buffer parts[PART_COUNT];
    const void *by_column; /* a caller's values in column order, if it gave them so */
};

#define PART(block, part, type) ((type *)(block)->parts[part].bytes)

static inline bool block_has(const struct block *block, enum part part) {
    return block->parts[part].size > 0;
}

static inline size_t block_index(const struct block *block, size_t entry) {
    return block->long_indices ? PART(block, PART_INDICES, size_t)[entry]
                               : PART(block, PART_INDICES, uint32_t)[entry];
}

static inline size_t block_row_number(const struct block *block, size_t row) {
    return block_has(block, PART_NUMBERS) ? PART(block, PART_NUMBERS, size_t)[row]
                                          : block->first_row + row;
}

static inline double block_weight(const struct block *block, size_t row) {
    return block_has(block, PART_WEIGHTS) ? PART(block, PART_WEIGHTS, double)[row] : 1;
}

static inline const char *block_strings(const struct block *block, size_t row) {
    return PART(block, PART_TEXT, char) + PART(block, PART_TEXT_STARTS, size_t)[row];
}

/* Takes time in proportion to the strings before it. */
static inline const char *block_string(const struct block *block, size_t row, size_t index) {
    const char *string = block_strings(block, row);
    for (; index; index--)
        string += strlen(string) + 1;
    return string;
}

/* Where a row's values begin, be they dense or sparse. */
static inline size_t block_start(const struct block *block, size_t row) {
    return block_has(block, PART_STARTS) ? PART(block, PART_STARTS, size_t)[row]
                                         : row * block->columns;
}

/* The values of a dense block; in column order if `by_column` allows it and the caller gave that.
 */
static inline struct dense_rows block_dense(const struct block *block, bool by_column) {
    by_column = by_column && block->by_column;
    return (struct dense_rows){by_column ? block->by_column : PART(block, PART_VALUES, void),
                               block->type, block->rows, block->columns, by_column};
}

/* Asks the processor to fetch these rows. */
void block_prefetch(const struct block *block, size_t first, size_t end);
void block_borrow(struct block *block, enum part part, const void *bytes, size_t size);
/* Marks the end of a row in PART_STARTS or PART_TEXT_STARTS. */
void block_end_ragged(struct block *block, enum part starts, size_t end);
/* Appends `count` rows of `source` from `first` on, with values converted to the block's type. The
 * caller sets `columns`. */
bool block_append(struct block *block, const struct block *source, size_t first, size_t count);
/* Sets PART_LABELS from PART_TARGETS, if the block has lists. */
void block_label_by_first_target(struct block *block);
/* Makes a dense column missing wherever it has this value, and counts those. It is not of bytes. */
size_t block_blank(struct block *block, size_t column, double value);
bool block_convert(struct block *block, percep_type type);
size_t block_bytes(const struct block *block);
bool block_failed(const struct block *block);
/* Keeps the memory. */
void block_clear(struct block *block);
void block_free(struct block *block);

/* Whether rounding to floats keeps the differences within a column that has these extremes. If it
 * holds for some rows it holds for more, short of a huge value. */
static inline bool floats_suffice(double low, double high) {
    double size = MAX(high, -low);
    return high - low >= size * 0x1p-10 && size > 1e-18 && size < 1e18;
}
