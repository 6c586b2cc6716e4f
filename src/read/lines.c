/* Lines of text: after a label and a blank, as in fastText's files, or plain, for prediction. */
#include "data/select.h"
#include "read/table.h"

static const struct dialect labelled = {.separator = ' ', .point = '.', .form = LINES_LABELLED};

/* Words of any number after a first word that repeats, and no separator that makes a table. */
static bool fits(struct reader *reader, struct span start) {
    struct dialect dialect;
    double share = 0;
    if (span_starts(span_trim(start), "__label__"))
        return true;
    reader->guess_failed |= dialect_guess(start, NULL, true, &dialect, &share, NULL) != PERCEP_OK;
    if (reader->guess_failed || share >= (dialect.separator == ' ' ? 0.8 : 0.5))
        return false;
    struct sample sample = {0};
    bool fit = sample_split(&sample, &labelled, start, RECORDS_WEIGHED);
    reader->guess_failed |= !fit;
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

static bool starts_table(struct reader *reader, struct span line, char separator) {
    const percep_schema *model = reader->model;
    struct sample sample = {0};
    struct dialect dialect = {.separator = separator, .point = '.', .quoting = QUOTING_ONE_LINE};
    bool table = false;
    reader->guess_failed |= !sample_split(&sample, &dialect, line, 1);
    if (!reader->guess_failed && sample.count) {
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

bool plain_lines_fit(struct reader *reader) {
    struct span start = {reader->start.bytes, reader->start.size};
    for (const char *separator = "\t;|,"; *separator; separator++)
        if (starts_table(reader, start, *separator))
            return false;
    return !span_starts(start, "@relation") && !span_starts(start, "% ") &&
           !span_starts(start, "sep=");
}

/* Only a model that learned from labelled lines takes a first word for a label. */
static bool has_labels(const struct reader *reader) {
    const percep_schema *schema = &reader->data->schema;
    if (!reader->eager)
        return true;
    const bool learned_from_lines =
        !schema->named && dictionary_find(&schema->names, span_of("text")) != NONE;
    struct cursor cursor = {reader->start.bytes, reader->start.bytes + reader->start.size, NULL,
                            CELL_FINE};
    size_t lines = 0, with_label = 0;
    for (; lines < RECORDS_WEIGHED && cells_seek_record(&labelled, &cursor); lines++) {
        struct span word = cells_take(&labelled, &cursor);
        with_label +=
            span_starts(word, "__label__") || (learned_from_lines && is_class(schema, word));
        while (!is_line_end(*cursor.at))
            cursor.at++;
    }
    return 2 * with_label > lines;
}

static percep_status open_lines(struct reader *reader, percep_error *error) {
    struct layout *layout = &reader->layout;
    layout->dialect = labelled;
    if (has_labels(reader)) {
        TRY(layout_add_name(layout, span_of("label"), error));
        BUFFER_PUSH(&layout->declared, char, KIND_CATEGORY);
    } else {
        layout->dialect.form = LINES_PLAIN;
    }
    TRY(layout_add_name(layout, span_of("text"), error));
    BUFFER_PUSH(&layout->declared, char, KIND_TEXT);
    return columns_settle(reader, NULL, error);
}

const struct format lines_format = {"lines", fits, open_lines, table_whole, table_parse, false};
