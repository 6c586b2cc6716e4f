/* The columns of an Arrow stream, as numbers or as coded strings. */
#pragma once

#include "base/dictionary.h"
#include "io/kinds.h"

struct arrow_column {
    enum kind kind;      /* KIND_EMPTY for strings of any kind */
    struct buffer items; /* a double or an int32_t code for each row */
    struct dictionary levels;
    struct buffer names; /* the address of each level */
};

/* Zeroed means empty. */
struct arrow_table {
    size_t count, rows;
    percep_column *columns; /* they point into the rest */
    struct arrow_column *owned;
    struct buffer names;
};

percep_status arrow_read(struct ArrowArrayStream *stream, size_t threads, struct arrow_table *table,
                         percep_error *error);
void arrow_table_free(struct arrow_table *table);
