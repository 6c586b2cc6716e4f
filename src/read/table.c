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
        percep_status status =
            taken ? PERCEP_OK : row_take(row, column, cells_take(dialect, cursor), error);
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
    if (count == 2 && span_starts(cells[0], mark)) {
        cells[0] = span_after(cells[0], strlen(mark));
        if (span_starts(cells[1], mark))
            return fail_at(row->reader, chunk, row->start, error,
                           "the line has several labels, and Percep takes one a row");
    }
    for (size_t j = 0; j < count; j++)
        TRY(row_take(row, j, cells[j], error));
    return PERCEP_OK;
}

/* A spreadsheet's last row may sum the others, and would pass for one of them. */
static percep_status refuse_total(const struct row *row, percep_error *error) {
    const struct layout *layout = &row->reader->layout;
    struct chunk *chunk = row->chunk;
    struct cursor cursor = cursor_at(chunk, row->start);
    chunk->cells.size = 0;
    size_t count = MIN(cells_record(&layout->dialect, &cursor, &chunk->cells), layout->names.size);
    TRY(need_memory(!chunk->cells.failed, error));
    for (size_t j = 0; j < count && layout->columns[j].role != ROLE_TEXT; j++) {
        struct span cell = ((struct span *)chunk->cells.bytes)[j];
        if ((j && layout->columns[j].role != ROLE_LABEL) ||
            !span_among(cell, "total|totals|total:|grand total|sum|mean|average"))
            continue;
        const percep_schema *model = row->reader->model;
        bool known =
            model && (dictionary_find(&model->classes, cell) != NONE ||
                      (layout->columns[j].role == ROLE_CATEGORY &&
                       dictionary_find(&model->levels[layout->columns[j].place], cell) != NONE));
        if (!known && !memmem(chunk->text.bytes, (size_t)(row->start - chunk->text.bytes),
                              cell.start, cell.size))
            return fail_at(row->reader, chunk, row->start, error,
                           "the last row, '%.*s', looks like a summary of the others; remove it",
                           SPAN_SHOWN(cell));
    }
    return PERCEP_OK;
}

percep_status table_parse(const struct reader *reader, struct chunk *chunk, percep_error *error) {
    const struct dialect *dialect = &reader->layout.dialect;
    TRY(need_memory(buffer_reserve(&chunk->room, 2 * chunk->text.size), error));
    struct cursor cursor = cursor_at(chunk, chunk->text.bytes);
    struct row row = {.reader = reader, .chunk = chunk};
    while (cells_seek_record(dialect, &cursor)) {
        cursor.room = chunk->room.bytes;
        TRY(row_begin(&row, cursor.at, error));
        if (dialect->form)
            TRY(parse_line(&row, &cursor, error));
        else if (dialect->quoting == QUOTING_ARFF && arff_row_is_sparse(cursor.at))
            TRY(arff_parse_sparse(&row, &cursor, error));
        else
            TRY(parse_cells(&row, &cursor, error));
        TRY(row_end(&row, error));
    }
    return chunk->last && row.start && reader->format == &csv_format ? refuse_total(&row, error)
                                                                     : PERCEP_OK;
}
