/* Parsing the records of delimited text, ARFF and lines. */
#include "read/table.h"
#include "base/number.h"
#include "read/arff.h"

size_t table_whole(const struct layout *layout, struct span text) {
    return cells_whole(&layout->dialect, text);
}

static struct cursor cursor_at(const struct chunk *chunk, const char *at) {
    return (struct cursor){at, chunk->text.bytes + chunk->text.size, chunk->room.bytes, CELL_FINE};
}

/* Reports a record's wrong shape, which explains more than a fault in one of its cells would. */
static percep_status check_shape(const struct row *row, percep_error *error) {
    const struct layout *layout = &row->reader->layout;
    struct chunk *chunk = row->chunk;
    struct cursor cursor = cursor_at(chunk, row->start);
    chunk->cells.size = 0;
    size_t found = cells_record(&layout->dialect, &cursor, &chunk->cells),
           expected = layout->names.size;
    TRY(need_memory(!chunk->cells.failed, error));
    if (cursor.fault)
        return fail_at(row->reader, chunk, row->start, error, "%s",
                       cursor.fault == CELL_UNCLOSED
                           ? "a quote is opened and never closed"
                           : "text follows a closing quote; write a quote inside quotes as \"\"");
    size_t filled = found;
    while (filled && !((struct span *)chunk->cells.bytes)[filled - 1].size)
        filled--;
    if (found < expected || filled > expected)
        return fail_at(row->reader, chunk, row->start, error, "expected %zu field%s and found %zu",
                       expected, plural(expected), found);
    return PERCEP_OK;
}

static inline percep_status take_category(struct row *row, size_t column, struct cursor *cursor,
                                          percep_error *error) {
    const struct layout *layout = &row->reader->layout;
    const size_t place = layout->columns[column].place;
    struct recent_cell cell = {.column = (uint32_t)column + 1};
    const char *end = cursor->at + recent_take(cursor->at, layout->dialect.separator, &cell);
    struct recent_cell *known = &row->chunk->recent[recent_place(&cell)];
    bool whole = *end == layout->dialect.separator || is_line_end(*end);
    if (whole && recent_equal(known, &cell)) {
        row->codes[place] = known->code;
        dictionary_entry(&row->chunk->values[place], (size_t)known->code)->count++;
        cursor->at = end;
        return PERCEP_OK;
    }
    struct span text = cells_take(&layout->dialect, cursor);
    TRY(row_take(row, column, text, error));
    cell.code = row->codes[place];
    /* What a bare quote means depends on the rest of its line, and a comment runs to its end. */
    bool commented =
        memchr(cell.words, '%', sizeof cell.words) && layout->dialect.quoting == QUOTING_ARFF;
    if (cursor->at == end && !cursor->fault && !span_starts(text, "\"") && !commented)
        *known = cell;
    return PERCEP_OK;
}

static percep_status parse_cells(struct row *row, struct cursor *cursor, percep_error *error) {
    const struct layout *layout = &row->reader->layout;
    const struct dialect *dialect = &layout->dialect;
    const size_t width = layout->names.size;
    size_t column = 0;
    bool more = true;
    for (; more && column < width; more = cells_next(dialect, cursor)) {
        const struct destination *next = &layout->columns[column];
        size_t taken =
            next->run ? number_parse_cells(&cursor->at, cursor->end, dialect->separator,
                                           dialect->point, row->numbers + next->place, next->run)
                      : 0;
        percep_status status = PERCEP_OK;
        if (next->role == ROLE_CATEGORY && next->copy == NONE)
            status = take_category(row, column, cursor, error);
        else if (!taken)
            status = row_take(row, column, cells_take(dialect, cursor), error);
        if (status != PERCEP_OK) {
            TRY(check_shape(row, error));
            return status;
        }
        column += MAX(taken, 1);
    }
    bool extra = false;
    for (; more; more = cells_next(dialect, cursor))
        extra |= cells_take(dialect, cursor).size > 0;
    cells_end_line(cursor);
    return column < width || extra || cursor->fault ? check_shape(row, error) : PERCEP_OK;
}

static percep_status parse_line(struct row *row, struct cursor *cursor, percep_error *error) {
    static const char mark[] = "__label__";
    struct chunk *chunk = row->chunk;
    chunk->cells.size = 0;
    size_t count = cells_record(&row->reader->layout.dialect, cursor, &chunk->cells);
    TRY(need_memory(!chunk->cells.failed, error));
    struct span *cells = (struct span *)chunk->cells.bytes;
    const char *gap = count == 2 ? memmem(cells[0].start, cells[0].size, "\xc2\xa0", 2) : NULL;
    if (gap) { /* A no-break space ends the label too. */
        cells[1] = span_trim(span_between(gap + 2, span_end(cells[1])));
        cells[0] = span_between(cells[0].start, gap);
    }
    if (count == 2 && span_starts(cells[0], mark)) {
        cells[0] = span_after(cells[0], strlen(mark));
        if (span_starts(cells[1], mark))
            return fail_at(row->reader, chunk, row->start, error,
                           "the line has several labels, and Percep takes one a row");
    } else if (count == 2 && row->reader->eager &&
               schema_find_class(row->reader->model, cells[0]) == NONE) {
        cells[1] =
            span_trim(span_between(cells[0].start, span_end(cells[1]))); /* It has no label. */
    }
    for (size_t j = 0; j < count; j++)
        TRY(row_take(row, j, cells[j], error));
    return PERCEP_OK;
}

static bool repeats_header(const struct layout *layout, const struct cursor *cursor) {
    const struct buffer *header = &layout->header_line;
    return header->size && *cursor->at == *header->bytes && layout->names.size > 1 &&
           (size_t)(cursor->end - cursor->at) > header->size &&
           is_line_end(cursor->at[header->size]) &&
           !memcmp(cursor->at, header->bytes, header->size);
}

percep_status table_parse(const struct reader *reader, struct chunk *chunk, percep_error *error) {
    const struct dialect *dialect = &reader->layout.dialect;
    TRY(need_memory(buffer_reserve(&chunk->room, 2 * chunk->text.size) &&
                        buffer_reserve(&chunk->text, RECENT_BYTES) &&
                        (chunk->recent || NEW(chunk->recent, 1 << RECENT_BITS)),
                    error));
    memset(chunk->text.bytes + chunk->text.size, 0, RECENT_BYTES);
    memset(chunk->recent, 0, sizeof *chunk->recent << RECENT_BITS);
    chunk->summary_words = 0;
    struct cursor cursor = cursor_at(chunk, chunk->text.bytes);
    struct row row = {.reader = reader, .chunk = chunk};
    while (cells_seek_record(dialect, &cursor)) {
        cursor.room = chunk->room.bytes;
        if (repeats_header(&reader->layout, &cursor))
            return fail_at(reader, chunk, cursor.at, error,
                           "the header is repeated; remove it, or name each file on its own");
        chunk->last_row = cursor.at;
        chunk->last_row_summarises = false;
        TRY(row_begin(&row, cursor.at, error));
        if (dialect->form)
            TRY(parse_line(&row, &cursor, error));
        else if (dialect->quoting == QUOTING_ARFF && arff_row_is_sparse(cursor.at))
            TRY(arff_parse_sparse(&row, &cursor, error));
        else
            TRY(parse_cells(&row, &cursor, error));
        TRY(row_end(&row, error));
    }
    return PERCEP_OK;
}
