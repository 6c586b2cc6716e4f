#include "io/staging.h"

enum {
    FREE_MEGABYTES = 256,
    MOST_GROWTH = 1000,
    FREE_CELLS = 100000000,
    MOST_EMPTY_A_FILLED = 100,
};

void staging_begin_row(struct staging_rows *rows, size_t line) {
    rows->open = (struct staging_row){.line = line};
    rows->open_offset = rows->records.size;
    buffer_extend(&rows->records, sizeof rows->open);
}

static void repeat(struct buffer *out, char byte, size_t count) {
    char *place = buffer_extend(out, count);
    if (place)
        memset(place, byte, count);
}

static bool needs_quotes(struct span cell, char separator) {
    uint8_t special = *cell.start == '#' || *cell.start == '\'';
    for (size_t i = 0; i < cell.size; i++)
        special |=
            ((uint8_t)cell.start[i] < ' ') | (cell.start[i] == '"') | (cell.start[i] == separator);
    return special;
}

/* A line end becomes a space, so that a row stays on the line that bears its number. */
static void add_quoted(struct buffer *out, struct span cell) {
    if (!buffer_reserve(out, 2 * cell.size + 2))
        return;
    char *next = out->bytes + out->size;
    *next++ = '"';
    for (size_t i = 0; i < cell.size; i++) {
        const char c = cell.start[i];
        if (c == '"')
            *next++ = c;
        if (c != '\n' || !i || cell.start[i - 1] != '\r')
            *next++ = (char)(is_line_end(c) || !c ? ' ' : c);
    }
    *next++ = '"';
    out->size = (size_t)(next - out->bytes);
}

void staging_add(struct staging_rows *rows, size_t column, struct span cell) {
    struct staging_row *row = &rows->open;
    if (!(cell = span_trim(cell)).size)
        return;
    if (row->end)
        repeat(&rows->records, rows->separator, column + 1 - row->end);
    else
        row->first = column;
    row->end = column + 1;
    rows->extent.cells++;
    if (needs_quotes(cell, rows->separator))
        add_quoted(&rows->records, cell);
    else
        buffer_add(&rows->records, cell.start, cell.size);
}

static void widen(struct staging_extent *extent, struct staging_extent more) {
    if (!more.end)
        return;
    *extent = (struct staging_extent){extent->end ? MIN(extent->first, more.first) : more.first,
                                      MAX(extent->end, more.end), extent->rows + more.rows,
                                      extent->cells + more.cells};
}

void staging_end_row(struct staging_rows *rows, bool kept) {
    struct staging_row *row = &rows->open;
    if (!row->end && kept)
        staging_add(rows, 0, span_of("?"));
    if (rows->records.failed)
        return;
    row->bytes = rows->records.size - rows->open_offset - sizeof *row;
    memcpy(rows->records.bytes + rows->open_offset, row, sizeof *row);
    if (!row->end && row->line)
        rows->records.size = rows->open_offset;
    widen(&rows->extent, (struct staging_extent){row->first, row->end, 1, 0});
}

percep_status staging_append(struct staging *staging, struct staging_rows *rows,
                             percep_error *error) {
    TRY(need_memory(!rows->records.failed, error));
    const struct staging_extent *all = &staging->extent;
    widen(&staging->extent, rows->extent);
    if (all->rows * (all->end - all->first) > FREE_CELLS + MOST_EMPTY_A_FILLED * all->cells)
        return fail(error, PERCEP_BAD_DATA,
                    "%s spans %zu columns and is nearly empty, past the limit of %d empty cells to "
                    "a filled one; remove stray cells, or save sparse data in svmlight format",
                    staging->name.bytes, all->end - all->first, MOST_EMPTY_A_FILLED);
    if (staging->source_bytes &&
        staging->records.size + rows->records.size >
            ((size_t)FREE_MEGABYTES << 20) + MOST_GROWTH * staging->source_bytes)
        return fail(error, PERCEP_BAD_DATA,
                    "%s has more text than the limit of %d MB and %d times its own size",
                    staging->name.bytes, FREE_MEGABYTES, MOST_GROWTH);
    TRY(temporary_write(&staging->records, rows->records.bytes, rows->records.size, error));
    rows->records.size = 0;
    rows->extent = (struct staging_extent){};
    return PERCEP_OK;
}

percep_status staging_read(struct staging *staging, size_t size, struct buffer *out,
                           percep_error *error) {
    for (const size_t had = out->size;
         out->size - had < size && staging->bytes_read < staging->records.size;) {
        struct staging_row row;
        TRY(temporary_read(&staging->records, &row, sizeof row, error));
        staging->bytes_read += sizeof row + row.bytes;
        if (row.line > ++staging->line)
            repeat(out, '\n', row.line - staging->line);
        staging->line = MAX(staging->line, row.line);
        repeat(out, staging->separator,
               row.end ? row.first - (staging->columns ? 0 : staging->extent.first) : 0);
        char *text = buffer_extend(out, row.bytes);
        TRY(need_memory(text, error));
        TRY(temporary_read(&staging->records, text, row.bytes, error));
        repeat(out, staging->separator,
               row.end ? MAX(staging->extent.end, staging->columns) - row.end : 0);
        buffer_add(out, "\n", 1);
    }
    return need_memory(!out->failed, error);
}

void staging_free(struct staging *staging) {
    if (!staging)
        return;
    temporary_free(&staging->records);
    buffer_free(&staging->name);
    free(staging);
}
