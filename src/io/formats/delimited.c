#include "io/formats/delimited.h"

#include "base/number.h"
#include "io/formats/recent.h"

/* A chunk's room holds its recent cells, then the text of cells that had escapes. */
enum { RECENT_SIZE = sizeof(struct recent_cell) << RECENT_BITS };

static struct cursor cursor_at(const struct chunk *chunk, const char *at) {
    return cursor_on(span_between(at, chunk->text.bytes + chunk->text.size),
                     chunk->room.bytes + RECENT_SIZE);
}

percep_status delimited_begin(struct chunk *chunk, struct cursor *cursor, percep_error *error) {
    TRY(need_memory(buffer_reserve(&chunk->room, RECENT_SIZE + 2 * chunk->text.size) &&
                        buffer_reserve(&chunk->text, RECENT_BYTES),
                    error));
    memset(chunk->text.bytes + chunk->text.size, 0, RECENT_BYTES);
    memset(chunk->room.bytes, 0, RECENT_SIZE);
    *cursor = cursor_at(chunk, chunk->text.bytes);
    return PERCEP_OK;
}

/* Reports a record's wrong shape, which explains more than a fault in one of its cells would. */
static percep_status check_shape(const struct row *row, const struct dialect *dialect,
                                 percep_error *error) {
    struct chunk *chunk = row->chunk;
    struct cursor cursor = cursor_at(chunk, row->start);
    chunk->cells.size = 0;
    size_t found = cells_record(dialect, &cursor, &chunk->cells),
           expected = row->source->table.names.size;
    TRY(need_memory(!chunk->cells.failed, error));
    if (cursor.fault)
        return fail_in_row(
            row, error, "%s",
            cursor.fault == CELL_UNCLOSED
                ? "a quote is opened and never closed"
                : "text follows a closing quote; write a quote inside quotes as \"\"");
    size_t filled = found;
    while (filled && !((struct span *)chunk->cells.bytes)[filled - 1].size)
        filled--;
    if (found < expected || filled > expected)
        return fail_in_row(row, error, "expected %zu field%s and found %zu", expected,
                           plural(expected), found);
    return PERCEP_OK;
}

static inline percep_status take_category(struct row *row, const struct dialect *dialect,
                                          size_t column, struct cursor *cursor,
                                          percep_error *error) {
    const size_t place = row->source->binding.columns[column].place;
    struct recent_cell cell = {.column = (uint32_t)column + 1};
    const char *end = cursor->at + recent_take(cursor->at, dialect->separator, &cell);
    struct recent_cell *known = (struct recent_cell *)row->chunk->room.bytes + recent_place(&cell);
    bool whole = *end == dialect->separator || is_line_end(*end);
    if (whole && recent_equal(known, &cell)) {
        row->codes[place] = known->code;
        dictionary_entry(&row->chunk->values[place], (size_t)known->code)->count++;
        cursor->at = end;
        return PERCEP_OK;
    }
    struct span text = cells_take(dialect, cursor);
    TRY(row_take(row, column, text, error));
    cell.code = row->codes[place];
    /* What a bare quote means depends on the rest of its line, and a comment runs to its end. */
    bool commented = memchr(cell.words, '%', sizeof cell.words) && dialect->quoting == QUOTING_ARFF;
    if (cursor->at == end && !cursor->fault && !span_starts(text, "\"") &&
        !span_starts(text, "'") && !commented)
        *known = cell;
    return PERCEP_OK;
}

/* Two stray quotes make one cell of all the rows between them. */
static percep_status check_long_cell(const struct row *row, const struct dialect *dialect,
                                     struct cursor *cursor, percep_error *error) {
    enum { TELLING_SEPARATORS = 8 };
    const size_t wanted = row->source->table.names.size - 1;
    size_t lines = 0, alike = 0;
    for (struct span rest = span_between(row->start, cursor->at); rest.size; lines++) {
        const struct span line = span_take(&rest, '\n');
        size_t separators = 0;
        for (size_t i = 0; i < line.size; i++)
            separators += line.start[i] == dialect->separator;
        alike += separators == wanted;
    }
    const char *quote = cursor->long_cell;
    cursor->long_cell = nullptr;
    if (alike * wanted < TELLING_SEPARATORS || 20 * alike < 19 * lines)
        return PERCEP_OK;
    return fail_on_line(row->source, chunk_line(row->source, row->chunk, quote), error,
                        "a quote opens here, and makes one cell of %zu lines that look like rows; "
                        "remove it, or quote its cell",
                        lines);
}

percep_status delimited_take(struct row *row, const struct dialect *dialect, struct cursor *cursor,
                             percep_error *error) {

    const size_t width = row->source->table.names.size;
    size_t column = 0;
    bool more = true;
    for (; more && column < width; more = cells_next(dialect, cursor)) {
        const struct destination *next = &row->source->binding.columns[column];
        size_t taken =
            next->run ? number_parse_cells(&cursor->at, cursor->end, dialect->separator,
                                           dialect->point, row->numbers + next->place, next->run)
                      : 0;
        percep_status status = PERCEP_OK;
        if (next->role == ROLE_CATEGORY && next->copy == NONE)
            status = take_category(row, dialect, column, cursor, error);
        else if (!taken)
            status = row_take(row, column, cells_take(dialect, cursor), error);
        if (status != PERCEP_OK) {
            TRY(check_shape(row, dialect, error));
            return status;
        }
        column += MAX(taken, 1);
    }
    bool extra = false;
    for (; more; more = cells_next(dialect, cursor))
        extra |= cells_take(dialect, cursor).size > 0;
    cells_end_line(cursor);
    if (cursor->long_cell)
        TRY(check_long_cell(row, dialect, cursor, error));
    return column < width || extra || cursor->fault ? check_shape(row, dialect, error) : PERCEP_OK;
}

static bool repeats_header(struct span header, const struct cursor *cursor) {
    return header.size && *cursor->at == *header.start &&
           (size_t)(cursor->end - cursor->at) > header.size &&
           is_line_end(cursor->at[header.size]) && !memcmp(cursor->at, header.start, header.size);
}

percep_status delimited_parse(const struct source *source, struct chunk *chunk,
                              const struct dialect *dialect, struct span header,
                              percep_error *error) {
    struct row row = {.source = source, .chunk = chunk};
    struct cursor cursor;
    TRY(delimited_begin(chunk, &cursor, error));
    while (cells_seek_record(dialect, &cursor)) {
        TRY(row_begin(&row, cursor.at, error));
        if (repeats_header(header, &cursor) && source->table.names.size > 1)
            return fail_in_row(&row, error,
                               "the header is repeated; remove it, or name each file on its own");
        TRY(delimited_take(&row, dialect, &cursor, error));
        TRY(row_end(&row, error));
    }
    return PERCEP_OK;
}
