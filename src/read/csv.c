/* Delimited text. */
#include "read/table.h"

static bool fits(struct reader *reader, struct span start) {
    return true;
}

/* Excel's "sep=;" line. */
static void take_separator_line(struct reader *reader, char *separator) {
    struct span start = {reader->start.bytes, reader->start.size};
    size_t quote = *start.start == '"';
    if (!span_starts(span_after(start, quote), "sep=") || start.size < 6 + 2 * quote ||
        !is_line_end(start.start[5 + 2 * quote]))
        return;
    *separator = start.start[4 + quote];
    reader_consume(reader, start.start + 5 + 2 * quote);
}

static percep_status open_sampled(struct reader *reader, struct sample *sample,
                                  percep_error *error) {
    const percep_options *options = &reader->options;
    const percep_schema *schema = &reader->data->schema;
    struct dialect *dialect = &reader->layout.dialect;
    char stated[2] = "";
    take_separator_line(reader, stated);
    struct span start = {reader->start.bytes, reader->start.size};
    double share = 0;
    bool one_category =
        reader->model && schema->categories == 1 && !schema->numbers && !reader->needs_labels;
    TRY(dialect_guess(start,
                      options->separator ? options->separator
                      : stated[0]        ? stated
                                         : NULL,
                      !reader->labels_only && !one_category, dialect, &share, error));
    TRY(need_memory(sample_split(sample, dialect, start, SIZE_MAX), error));
    dialect->point = sample->point = (char)(options->decimal == DECIMAL_AUTO ? dialect_point(sample)
                                            : options->decimal == DECIMAL_COMMA ? ','
                                                                                : '.');
    const char *rows = NULL;
    TRY(header_find(reader, sample, &rows, error));
    if (!reader->file) {
        reader->data->read_summary->separator = dialect->separator;
        reader->data->read_summary->header = reader->layout.named;
    }
    TRY(columns_settle(reader, sample, error));
    TRY(dialect_check_points(reader, sample, error));
    reader_consume(reader, rows); /* This moves the text that the sample's cells point into. */
    return PERCEP_OK;
}

static percep_status open_csv(struct reader *reader, percep_error *error) {
    struct sample sample = {0};
    percep_status status = open_sampled(reader, &sample, error);
    sample_free(&sample);
    return status;
}

const struct format csv_format = {"csv", fits, open_csv, table_whole, table_parse, false};
