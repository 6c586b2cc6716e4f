/* Weka's attribute-relation file format. */
#include "read/arff.h"

#include "base/number.h"

#include <math.h>

static const struct dialect rows = {.separator = ',', .point = '.', .quoting = QUOTING_ARFF};
static const struct dialect words = {.separator = ' ', .point = '.', .quoting = QUOTING_ARFF};

static bool fits(struct reader *reader, struct span start) {
    struct cursor cursor = {start.start, span_end(start), NULL, CELL_FINE};
    return cells_seek_record(&words, &cursor) &&
           span_starts(span_trim(span_between(cursor.at, cursor.end)), "@relation");
}

bool arff_row_is_sparse(const char *record) {
    while (is_blank(*record))
        record++;
    return *record == '{';
}

/* The text inside the braces on the cursor's line, as a line of its own in `copy`. */
static bool take_braces(struct cursor *cursor, struct buffer *copy, struct cursor *inside) {
    const char *open = cursor->at, *close = NULL;
    while (is_blank(*open))
        open++;
    for (; !is_line_end(*cursor->at); cursor->at++)
        close = *cursor->at == '}' ? cursor->at : close;
    if (*open != '{' || !close)
        return false;
    copy->size = 0;
    buffer_add(copy, open + 1, (size_t)(close - open - 1));
    buffer_add(copy, "\n", 1);
    *inside = (struct cursor){copy->bytes, copy->bytes + copy->size, cursor->room, CELL_FINE};
    return !copy->failed;
}

static percep_status take_attribute(struct reader *reader, struct cursor *cursor,
                                    struct buffer *copy, percep_error *error) {
    struct layout *layout = &reader->layout;
    const char *line = cursor->at;
    struct span name = cells_take(&words, cursor), unsaid;
    const char *brace =
        name.start >= line && name.start < cursor->at ? memchr(name.start, '{', name.size) : NULL;
    if (brace) {
        name = span_between(name.start, brace);
        cursor->at = brace;
    }
    enum kind kind = KIND_CATEGORY;
    struct cursor values;
    if (arff_row_is_sparse(cursor->at) && take_braces(cursor, copy, &values)) {
        unsaid = cells_take(&rows, &values);
        /* Sparse files declare thousands of indicators so, and they are better kept sparse. */
        if (span_among(unsaid, "0") && cells_next(&rows, &values) &&
            span_among(cells_take(&rows, &values), "1") && !cells_next(&rows, &values))
            kind = KIND_EMPTY;
    } else {
        TRY(need_memory(!copy->failed, error));
        struct span type = cells_take(&words, cursor);
        kind = span_among(type, "string") ? KIND_TEXT
               : span_among(type, "date") ? KIND_DATE
                                          : KIND_NUMBER;
        unsaid = span_of(kind == KIND_NUMBER ? "0" : "");
        if (kind == KIND_NUMBER && !span_among(type, "numeric|real|integer"))
            return fail_at_start(reader, line, error,
                                 "attribute '%.*s' has type '%.*s', which Percep cannot read",
                                 SPAN_SHOWN(name), SPAN_SHOWN(type));
    }
    BUFFER_PUSH(&layout->declared, char, (char)kind);
    BUFFER_PUSH(&layout->unsaid, size_t, layout->unsaid_text.size);
    buffer_add(&layout->unsaid_text, unsaid.start, unsaid.size);
    buffer_add(&layout->unsaid_text, "", 1);
    return layout_add_name(layout, name, error);
}

/* Reads the declarations that `reader->start` holds, and says whether @data was among them. */
static percep_status take_declarations(struct reader *reader, struct buffer *scratch, bool *done,
                                       percep_error *error) {
    TRY(check_utf8(reader, start_as_chunk(reader), error));
    TRY(need_memory(buffer_reserve(&scratch[0], 2 * reader->start.size), error));
    struct cursor cursor = {reader->start.bytes, reader->start.bytes + reader->start.size, NULL,
                            CELL_FINE};
    while (!*done && cells_seek_record(&words, &cursor)) {
        const char *line = cursor.at;
        cursor.room = scratch[0].bytes;
        struct span keyword = cells_take(&words, &cursor);
        *done = span_among(keyword, "@data");
        if (span_among(keyword, "@attribute") && cells_next(&words, &cursor))
            TRY(take_attribute(reader, &cursor, &scratch[1], error));
        else if (!*done && !span_among(keyword, "@relation|@inputs|@outputs|@output"))
            return fail_at_start(reader, line, error,
                                 "expected @attribute or @data, and found '%.*s'",
                                 SPAN_SHOWN(keyword));
        while (!is_line_end(*cursor.at))
            cursor.at++;
    }
    reader_consume(reader, cursor.at);
    return PERCEP_OK;
}

static percep_status open_sampled(struct reader *reader, struct buffer *scratch,
                                  struct sample *sample, percep_error *error) {
    struct layout *layout = &reader->layout;
    layout->named = true;
    layout->dialect = rows;
    for (bool done = false; !done;) {
        TRY(take_declarations(reader, scratch, &done, error));
        if ((!done && !input_ahead(&reader->input).size && reader->input.ended) ||
            (done && !layout->names.size))
            return fail(error, PERCEP_BAD_DATA, "%s has no %s line", reader->input.name,
                        done ? "@attribute" : "@data");
        TRY(reader_look(reader, SAMPLE_BYTES, SAMPLE_LINES, error));
    }
    TRY(check_utf8(reader, start_as_chunk(reader), error));
    struct span start = {reader->start.bytes, reader->start.size};
    struct cursor first = {start.start, span_end(start), NULL, CELL_FINE};
    layout->sparse = cells_seek_record(&rows, &first) && arff_row_is_sparse(first.at);
    for (size_t j = 0; j < layout->declared.size; j++)
        if (layout->declared.bytes[j] == KIND_EMPTY)
            layout->declared.bytes[j] = layout->sparse ? KIND_NUMBER : KIND_CATEGORY;
    if (!layout->sparse && (!reader_has_schema(reader) || reader->options.task == PERCEP_EVALUATE))
        TRY(need_memory(sample_split(sample, &rows, start, SIZE_MAX) &&
                            sample_profile(sample, layout->names.size, 0),
                        error));
    TRY(columns_settle(reader, sample, error));
    for (size_t j = 0; j < layout->names.size; j++)
        if (layout->columns[j].role > ROLE_NUMBER || layout->columns[j].copy != NONE ||
            (layout->columns[j].role == ROLE_NUMBER && !layout->sparse))
            BUFFER_PUSH(&layout->other_columns, size_t, j);
    return need_memory(!layout->other_columns.failed && !layout->unsaid.failed &&
                           !layout->unsaid_text.failed,
                       error);
}

static percep_status open_arff(struct reader *reader, percep_error *error) {
    struct buffer scratch[2] = {0};
    struct sample sample = {0};
    percep_status status = open_sampled(reader, scratch, &sample, error);
    sample_free(&sample);
    buffer_free(&scratch[0]);
    buffer_free(&scratch[1]);
    return status;
}

/* Gives the columns before `column` that the row has passed over the value that it leaves unsaid.
 */
static percep_status take_unsaid(struct row *row, size_t column, size_t *next,
                                 percep_error *error) {
    const struct layout *layout = &row->reader->layout;
    const size_t *others = (const size_t *)layout->other_columns.bytes;
    for (; *next < layout->other_columns.size / sizeof *others && others[*next] <= column;
         ++*next) {
        size_t offset = ((const size_t *)layout->unsaid.bytes)[others[*next]];
        if (others[*next] < column)
            TRY(row_take(row, others[*next], span_of(layout->unsaid_text.bytes + offset), error));
    }
    return PERCEP_OK;
}

percep_status arff_parse_sparse(struct row *row, struct cursor *cursor, percep_error *error) {
    const size_t width = row->reader->layout.names.size;
    struct cursor inside = {0};
    bool closed = take_braces(cursor, &row->chunk->cells, &inside);
    TRY(need_memory(!row->chunk->cells.failed, error));
    if (!closed || !inside.at || memmem(inside.at, row->chunk->cells.size, "},", 2))
        return fail_at(row->reader, row->chunk, row->start, error,
                       "a sparse row must be one pair of braces, with no weight after it");
    size_t next = 0;
    double last = -1, index = 0;
    for (bool more = cells_seek_record(&words, &inside); more; more = cells_next(&rows, &inside)) {
        struct span number = cells_take(&words, &inside);
        if (!number_parse(number.start, number.size, '.', &index) || index != floor(index) ||
            index <= last || index >= (double)width)
            return fail_at(row->reader, row->chunk, row->start, error,
                           "sparse indices must rise from 0 to at most %zu, and one is '%.*s'",
                           width - 1, SPAN_SHOWN(number));
        last = index;
        TRY(take_unsaid(row, (size_t)index, &next, error));
        TRY(row_take(row, (size_t)index, cells_take(&rows, &inside), error));
    }
    if (inside.fault)
        return fail_at(row->reader, row->chunk, row->start, error,
                       "a quote is not closed where its value ends");
    cells_end_line(cursor);
    return take_unsaid(row, width, &next, error);
}

const struct format arff_format = {"arff", fits, open_arff, table_whole, table_parse, false};
