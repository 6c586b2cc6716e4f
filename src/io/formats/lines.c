/* Lines of text: after a label and a blank, as in fastText's files, or plain, for prediction. */
#include "data/select.h"
#include "io/format.h"
#include "io/formats/dialect.h"

static const struct dialect labelled = {.separator = ' ', .point = '.', .form = LINES_LABELLED};

static const char mark[] = "__label__";

/* The first word that starts with fastText's mark, wherever it is; empty if there is none. */
static struct span find_label(struct span line) {
    for (const char *at = line.start;
         (at = memmem(at, (size_t)(span_end(line) - at), mark, strlen(mark))); at++) {
        const char *end = at;
        while (end < span_end(line) && !is_blank(*end) &&
               !span_starts(span_between(end, span_end(line)), "\xc2\xa0"))
            end++;
        if (at == line.start || is_blank(at[-1]))
            return span_between(at, end);
    }
    return span_between(span_end(line), span_end(line));
}

/* Words of any number after a first word that repeats, and no separator that makes a table. */
static bool fits(struct source *source, struct span start) {
    struct dialect dialect;
    double share = 0;
    if (find_label((struct span){start.start, strcspn(start.start, "\r\n")}).size)
        return true;
    source->failed |= dialect_guess(start, nullptr, true, &dialect, &share, nullptr) != PERCEP_OK;
    if (source->failed || share >= (dialect.separator == ' ' ? 0.8 : 0.5))
        return false;
    struct sample sample = {};
    bool fit = sample_split(&sample, &labelled, start, RECORDS_WEIGHED);
    source->failed |= !fit;
    size_t wordy = 0;
    for (size_t i = 0; fit && i < sample.count; i++) {
        struct span text = sample_cells(&sample, i)[1];
        wordy += text.size && !sample_is_number(&sample, span_take(&text, ' '));
    }
    fit = fit && 2 * wordy > sample.count;
    sample_free(&sample);
    return fit;
}

static bool is_class(const percep_schema *model, struct span cell) {
    return schema_find_class(model, cell) != NONE;
}

static bool starts_table(struct source *source, struct span line, char separator) {
    const percep_schema *model = source->request->model;
    struct sample sample = {};
    struct dialect dialect = {.separator = separator, .point = '.', .quoting = QUOTING_ONE_LINE};
    bool table = false;
    source->failed |= !sample_split(&sample, &dialect, line, 1);
    if (!source->failed && sample.count) {
        const struct span *cells = sample_cells(&sample, 0);
        size_t count = sample_record(&sample, 0)->count, label = schema_next(model, ROLE_LABEL, 0);
        for (size_t j = 0; model->named && j < count; j++)
            table |= column_named(&model->names, cells[j]) == schema_next(model, ROLE_TEXT, 0);
        if (count > 1 && (count == model->names.size || separator == '\t'))
            table |= label < count ? is_class(model, cells[label]) : is_class(model, cells[0]);
    }
    sample_free(&sample);
    return table;
}

/* As "id,message" over lines that all have as many cells. */
static bool is_header(struct span line, struct span rest, char separator) {
    size_t cells = 0, lines = 0;
    for (struct span names = line; names.size; cells++) {
        const struct span name = span_take(&names, separator);
        if (memchr(name.start, ' ', name.size))
            return false;
    }
    for (; cells > 1 && rest.size && lines < SAMPLE_LINES; lines++) {
        struct span next = span_take(&rest, '\n');
        size_t count = 0;
        for (; next.size; count++)
            span_take(&next, separator);
        if (count && count < cells)
            return false;
    }
    return lines;
}

/* Whether the lines so far are text for the model to classify, not a table, perhaps under titles.
 */
static bool fits_line(struct source *source, struct span start) {
    enum { MOST_TITLES = 5 };
    struct span rest = start;
    for (size_t i = 0; rest.size && i <= MOST_TITLES; i++) {
        const struct span from = rest, line = span_take(&rest, source->newline);
        for (const char *separator = "\t;|,"; *separator; separator++)
            if ((!i || memchr(line.start, *separator, line.size)) &&
                (starts_table(source, from, *separator) ||
                 (!i && is_header(line, rest, *separator))))
                return false;
    }
    return !span_starts(start, "@relation") && !span_starts(start, "% ") &&
           !span_starts(start, "sep=") && !span_starts(start, "{\"");
}

/* Only a model that learned from labelled lines takes a first word for a label. */
static bool has_labels(const struct source *source) {
    const percep_schema *schema = source->request->schema;
    if (!source->eager)
        return true;
    const bool learned_from_lines =
        !schema->named && dictionary_find(&schema->names, span_of("text")) != NONE;
    struct cursor cursor = cursor_on(source_head(source), nullptr);
    size_t lines = 0, with_label = 0;
    for (; lines < RECORDS_WEIGHED && cells_seek_record(&labelled, &cursor); lines++) {
        const bool marked = find_label((struct span){cursor.at, strcspn(cursor.at, "\r\n")}).size;
        struct span word = cells_take(&labelled, &cursor);
        with_label += marked || (learned_from_lines && is_class(schema, word));
        while (!is_line_end(*cursor.at))
            cursor.at++;
    }
    return 2 * with_label > lines;
}

static bool has_several_labels(const struct source *source) {
    for (struct span rest = source_head(source); rest.size;) {
        const struct span line = span_take(&rest, source->newline);
        if (find_label(span_between(span_end(find_label(line)), span_end(line))).size)
            return true;
    }
    return false;
}

static percep_status open_lines(struct source *source, percep_error *error) {
    struct table *table = &source->table;
    struct dialect *dialect = source->state;
    *dialect = labelled;
    table->lines = true;
    table->target = has_several_labels(source) ? TARGET_SET : TARGET_CLASS;
    if (has_labels(source)) {
        TRY(table_add_column(table, span_of("label"), error));
        BUFFER_PUSH(&table->declared, char, KIND_CATEGORY);
    } else {
        dialect->form = LINES_PLAIN;
    }
    TRY(table_add_column(table, span_of("text"), error));
    BUFFER_PUSH(&table->declared, char, KIND_TEXT);
    return PERCEP_OK;
}

/* Takes the marked words out of the line. */
static percep_status take_marked(struct row *row, struct span line, percep_error *error) {
    const struct source *source = row->source;
    const bool is_set = source->request->schema->target == TARGET_SET &&
                        source->binding.columns[0].role == ROLE_LABEL;
    struct buffer *text = &row->chunk->room;
    text->size = 0;
    for (size_t count = 0; line.size; count++) {
        const struct span label = find_label(line),
                          before = span_trim(span_between(line.start, label.start));
        buffer_add(text, " ", text->size && before.size);
        buffer_add(text, before.start, before.size);
        line = span_between(span_end(label), span_end(line));
        if (!label.size)
            continue;
        const struct span name = span_after(label, strlen(mark));
        TRY(is_set  ? row_take_target(row, name, error)
            : count ? row_need_sets(row, error)
                    : row_take(row, 0, name, error));
    }
    TRY(row_take(row, 1, span_of(buffer_string(text)), error));
    return need_memory(!text->failed, error);
}

static percep_status parse_line(struct row *row, struct cursor *cursor, percep_error *error) {
    struct chunk *chunk = row->chunk;
    chunk->cells.size = 0;
    size_t count = cells_record(row->source->state, cursor, &chunk->cells);
    TRY(need_memory(!chunk->cells.failed, error));
    struct span *cells = (struct span *)chunk->cells.bytes;
    const char *gap = count == 2 ? memmem(cells[0].start, cells[0].size, "\xc2\xa0", 2) : nullptr;
    if (gap) { /* A no-break space ends the label too. */
        cells[1] = span_trim(span_between(gap + 2, span_end(cells[1])));
        cells[0] = span_between(cells[0].start, gap);
    }
    const struct span line = span_between(cells[0].start, span_end(cells[count - 1]));
    if (count == 2 && find_label(line).size)
        return take_marked(row, line, error);
    if (count == 2 && row->source->eager &&
        schema_find_class(row->source->request->model, cells[0]) == NONE) {
        cells[1] =
            span_trim(span_between(cells[0].start, span_end(cells[1]))); /* It has no label. */
    }
    for (size_t j = 0; j < count; j++)
        TRY(row_take(row, j, cells[j], error));
    return PERCEP_OK;
}

static percep_status parse(const struct source *source, struct chunk *chunk, percep_error *error) {
    struct cursor cursor = cursor_on((struct span){chunk->text.bytes, chunk->text.size}, nullptr);
    struct row row = {.source = source, .chunk = chunk};
    while (cells_seek_record(source->state, &cursor)) {
        TRY(row_begin(&row, cursor.at, error));
        TRY(parse_line(&row, &cursor, error));
        TRY(row_end(&row, error));
    }
    return PERCEP_OK;
}

const struct format lines_format = {.name = "lines",
                                    .state_size = sizeof(struct dialect),
                                    .fits = fits,
                                    .fits_line = fits_line,
                                    .open = open_lines,
                                    .next = chunk_read_lines,
                                    .parse = parse};
