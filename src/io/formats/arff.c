/* Weka's attribute-relation file format. */
#include "base/number.h"
#include "io/format.h"
#include "io/formats/delimited.h"
#include "io/formats/label_attributes.h"
#include "io/formats/sample.h"

#include <math.h>

static const struct dialect rows = {.separator = ',', .point = '.', .quoting = QUOTING_ARFF};
static const struct dialect words = {.separator = ' ', .point = '.', .quoting = QUOTING_ARFF};

struct arff {
    struct buffer unsaid, unsaid_text; /* by column: the value that a sparse row leaves unsaid */
    struct buffer other_columns;       /* size_t: those that are not plain numbers */
    struct buffer room, braces, relation;
    struct buffer binary; /* a byte a column: whether it is {0,1} */
    struct sample sample;
    struct dialect dense; /* of the rows that are not sparse */
    size_t nominals;
};

static bool fits(struct source *source, struct span start) {
    struct cursor cursor = cursor_on(start, nullptr);
    return cells_seek_record(&words, &cursor) &&
           span_starts(span_trim(span_between(cursor.at, cursor.end)), "@relation");
}

static bool row_is_sparse(const char *record) {
    while (is_blank(*record))
        record++;
    return *record == '{';
}

/* The text inside the braces on the cursor's line, as a line of its own in `copy`. */
static bool take_braces(struct cursor *cursor, struct buffer *copy, struct cursor *inside) {
    const char *open = cursor->at, *close = nullptr;
    while (is_blank(*open))
        open++;
    for (char quote = 0; !is_line_end(*cursor->at); cursor->at++) {
        const char c = *cursor->at;
        if (close)
            continue;
        if (quote && c == '\\' && !is_line_end(cursor->at[1]))
            cursor->at++;
        else if (quote)
            quote = (char)(c == quote ? 0 : quote);
        else if ((c == '"' || c == '\'') && cursor->at > open && strchr("{, \t", cursor->at[-1]))
            quote = c;
        else if (c == '}')
            close = cursor->at;
    }
    const char *after = close ? close + 1 + strspn(close + 1, " \t") : cursor->at;
    if (!is_line_end(*after) && *after != '%')
        return false;
    if (*open != '{' || !close)
        return false;
    copy->size = 0;
    buffer_add(copy, open + 1, (size_t)(close - open - 1));
    buffer_add(copy, "\n", 1);
    *inside =
        (struct cursor){copy->bytes, copy->bytes + copy->size, cursor->room, CELL_FINE, nullptr};
    return !copy->failed;
}

static percep_status take_attribute(struct source *source, struct cursor *cursor,
                                    percep_error *error) {
    struct arff *arff = source->state;
    struct buffer *copy = &arff->braces;
    struct table *table = &source->table;
    const char *line = cursor->at;
    struct span name = cells_take(&words, cursor), unsaid;
    const char *brace = name.start >= line && name.start < cursor->at
                            ? memchr(name.start, '{', name.size)
                            : nullptr;
    if (brace) {
        name = span_between(name.start, brace);
        cursor->at = brace;
    }
    enum kind kind = KIND_CATEGORY;
    struct cursor values;
    if (row_is_sparse(cursor->at) && take_braces(cursor, copy, &values)) {
        struct cursor all = values;
        do
            TRY(need_memory(table_declare_level(table, table->names.size, cells_take(&rows, &all)),
                            error));
        while (cells_next(&rows, &all));
        arff->nominals++;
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
            return fail_in_head(source, line, error,
                                "attribute '%.*s' has type '%.*s', which Percep cannot read",
                                SPAN_SHOWN(name), SPAN_SHOWN(type));
    }
    BUFFER_PUSH(&table->declared, char, (char)kind);
    BUFFER_PUSH(&arff->binary, char, kind == KIND_EMPTY);
    BUFFER_PUSH(&arff->unsaid, size_t, arff->unsaid_text.size);
    buffer_add(&arff->unsaid_text, unsaid.start, unsaid.size);
    buffer_add(&arff->unsaid_text, "", 1);
    return table_add_column(table, name, error);
}

/* Reads the declarations that the head holds, and says whether @data was among them. */
static percep_status take_declarations(struct source *source, bool *done, percep_error *error) {
    struct arff *arff = source->state;
    struct buffer *room = &arff->room;
    TRY(check_utf8(source, source_head(source), source->line, error));
    TRY(need_memory(buffer_reserve(room, 2 * source->head.size), error));
    struct cursor cursor = cursor_on(source_head(source), nullptr);
    while (!*done && cells_seek_record(&words, &cursor)) {
        const char *line = cursor.at;
        cursor.room = room->bytes;
        struct span keyword = cells_take(&words, &cursor);
        *done = span_among(keyword, "@data");
        if (span_among(keyword, "@attribute") && cells_next(&words, &cursor))
            TRY(take_attribute(source, &cursor, error));
        else if (!*done && !span_among(keyword, "@relation|@inputs|@outputs|@output"))
            return fail_in_head(source, line, error,
                                "expected @attribute or @data, and found '%.*s'",
                                SPAN_SHOWN(keyword));
        if (span_among(keyword, "@relation") && cells_next(&words, &cursor)) {
            const struct span name = cells_take(&words, &cursor);
            buffer_add(&arff->relation, name.start, name.size);
        }
        while (!is_line_end(*cursor.at))
            cursor.at++;
    }
    source_consume(source, cursor.at);
    return PERCEP_OK;
}

static percep_status open_arff(struct source *source, percep_error *error) {
    struct arff *arff = source->state;
    struct sample *sample = &arff->sample;
    struct table *table = &source->table;
    table->named = table->exact = true;
    for (bool done = false; !done;) {
        TRY(take_declarations(source, &done, error));
        if ((!done && !input_ahead(&source->input).size && source->input.ended) ||
            (done && !table->names.size))
            return fail(error, PERCEP_BAD_DATA, "%s has no %s line", source->table.name,
                        done ? "@attribute" : "@data");
        TRY(source_look(source, SAMPLE_BYTES, SAMPLE_LINES, error));
    }
    TRY(check_utf8(source, source_head(source), source->line, error));
    TRY(need_memory(!table->declared.failed && !arff->binary.failed && !arff->relation.failed,
                    error));
    TRY(find_label_attributes(source, span_of(buffer_string(&arff->relation)), arff->binary.bytes,
                              error));
    struct span start = source_head(source);
    struct cursor first = cursor_on(start, nullptr);
    table->sparse = cells_seek_record(&rows, &first) && row_is_sparse(first.at);
    arff->dense = rows;
    const struct span line = {first.at, first.at < first.end ? strcspn(first.at, "\r\n") : 0};
    if (!memchr(line.start, ',', line.size) && table->names.size > 1)
        arff->dense.separator = ' ';
    /* Weka's filters put the class before the words that they count. */
    const char kind = table->declared.bytes[0];
    if (arff->nominals == 1 && (kind == KIND_CATEGORY || kind == KIND_EMPTY)) {
        table->label = 1;
        table->declared.bytes[0] = KIND_CATEGORY;
    }
    for (size_t j = 0; j < table->declared.size; j++)
        if (table->declared.bytes[j] == KIND_EMPTY)
            table->declared.bytes[j] = table->sparse ? KIND_NUMBER : KIND_CATEGORY;
    if (!table->sparse &&
        (!request_has_schema(source->request) || source->request->options->task == PERCEP_EVALUATE))
        TRY(need_memory(sample_split(sample, &arff->dense, start, SIZE_MAX) &&
                            sample_profile(sample, table->names.size, 0),
                        error));
    sample_describe(sample, table);
    sample_free(sample);
    return PERCEP_OK;
}

static percep_status ready(struct source *source, percep_error *error) {
    struct arff *arff = source->state;
    const struct table *table = &source->table;
    arff->other_columns.size = 0;
    for (size_t j = 0; j < table->names.size; j++) {
        const struct destination *column = &source->binding.columns[j];
        const bool absent_label =
            column->role == ROLE_LABEL && source->binding.indicators && arff->binary.bytes[j];
        if ((column->role > ROLE_NUMBER && !absent_label) || column->copy != NONE ||
            (column->role == ROLE_NUMBER && !table->sparse))
            BUFFER_PUSH(&arff->other_columns, size_t, j);
    }
    return need_memory(
        !arff->other_columns.failed && !arff->unsaid.failed && !arff->unsaid_text.failed, error);
}

/* Gives the columns before `column` that the row has passed over the value that it leaves unsaid.
 */
static percep_status take_unsaid(struct row *row, size_t column, size_t *next,
                                 percep_error *error) {
    const struct arff *arff = row->source->state;
    const size_t *others = (const size_t *)arff->other_columns.bytes;
    for (; *next < arff->other_columns.size / sizeof *others && others[*next] <= column; ++*next) {
        size_t offset = ((const size_t *)arff->unsaid.bytes)[others[*next]];
        if (others[*next] < column)
            TRY(row_take(row, others[*next], span_of(arff->unsaid_text.bytes + offset), error));
    }
    return PERCEP_OK;
}

/* A row such as "{1 x, 3 0.5}". */
static percep_status take_sparse(struct row *row, struct cursor *cursor, percep_error *error) {
    const size_t width = row->source->table.names.size;
    struct cursor inside = {};
    bool closed = take_braces(cursor, &row->chunk->cells, &inside);
    TRY(need_memory(!row->chunk->cells.failed, error));
    if (!closed || !inside.at)
        return fail_in_row(row, error,
                           "a sparse row must be one pair of braces, with no weight after it");
    size_t next = 0;
    double last = -1, index = 0;
    for (bool more = cells_seek_record(&words, &inside); more; more = cells_next(&rows, &inside)) {
        struct span number = cells_take(&words, &inside);
        if (!number_parse(number.start, number.size, '.', &index) || index != floor(index) ||
            index <= last || index >= (double)width)
            return fail_in_row(row, error,
                               "sparse indices must rise from 0 to at most %zu, and one is '%.*s'",
                               width - 1, SPAN_SHOWN(number));
        last = index;
        TRY(take_unsaid(row, (size_t)index, &next, error));
        TRY(row_take(row, (size_t)index, cells_take(&rows, &inside), error));
    }
    if (inside.fault)
        return fail_in_row(row, error, "a quote is not closed where its value ends");
    cells_end_line(cursor);
    return take_unsaid(row, width, &next, error);
}

static percep_status parse(const struct source *source, struct chunk *chunk, percep_error *error) {
    struct row row = {.source = source, .chunk = chunk};
    struct cursor cursor;
    TRY(delimited_begin(chunk, &cursor, error));
    for (char *room = cursor.room; cells_seek_record(&rows, &cursor); cursor.room = room) {
        TRY(row_begin(&row, cursor.at, error));
        TRY(row_is_sparse(cursor.at)
                ? take_sparse(&row, &cursor, error)
                : delimited_take(&row, &((const struct arff *)source->state)->dense, &cursor,
                                 error));
        TRY(row_end(&row, error));
    }
    return PERCEP_OK;
}

static void close_arff(void *state) {
    struct arff *arff = state;
    buffer_free(&arff->unsaid);
    buffer_free(&arff->unsaid_text);
    buffer_free(&arff->other_columns);
    buffer_free(&arff->room);
    buffer_free(&arff->braces);
    buffer_free(&arff->relation);
    buffer_free(&arff->binary);
    sample_free(&arff->sample);
}

const struct format arff_format = {.name = "arff",
                                   .state_size = sizeof(struct arff),
                                   .fits = fits,
                                   .open = open_arff,
                                   .ready = ready,
                                   .next = chunk_read_lines,
                                   .parse = parse,
                                   .close = close_arff};
