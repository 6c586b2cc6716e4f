/* The cells of a file whose extent shows only at its end, such as a workbook. They are read back as
 * delimited text, so every rule for that applies to them. */
#pragma once

#include "base/span.h"
#include "io/temporary.h"

/* Of the cells that are not empty. */
struct staging_extent {
    size_t first, end; /* columns */
    size_t rows, cells;
};

struct staging_row {
    size_t line, first, end, bytes;
};

/* Some rows on their way into the staging. Set `separator`, and zero the rest. */
struct staging_rows {
    char separator;
    struct buffer records; /* a struct staging_row, then its text, for each row */
    struct staging_extent extent;
    struct staging_row open;
    size_t open_offset;
};

/* `line` is what messages call the row, from 1; 0 is the line after the last. */
void staging_begin_row(struct staging_rows *rows, size_t line);
/* Columns must rise. */
void staging_add(struct staging_rows *rows, size_t column, struct span cell);
/* An empty row is skipped, as a blank line is, unless it is `kept` as one of missing values. */
void staging_end_row(struct staging_rows *rows, bool kept);

struct staging {
    struct buffer name;    /* for messages */
    char separator, point; /* a point of 0 is to be guessed */
    size_t columns;        /* if the format names them; else those that have cells count */
    size_t source_bytes;   /* of a file that is compressed, or 0 */
    struct staging_extent extent;
    struct temporary records;
    size_t bytes_read, line;
};

/* Moves the rows into the staging. Refuses a table that is far larger than its file. */
percep_status staging_append(struct staging *staging, struct staging_rows *rows,
                             percep_error *error);
/* Once the records are rewound: appends whole lines until it has `size` bytes or there are no more.
 */
percep_status staging_read(struct staging *staging, size_t size, struct buffer *out,
                           percep_error *error);
void staging_free(struct staging *staging);
