/* Delimited text. */
#include "io/format.h"
#include "io/formats/delimited.h"
#include "io/formats/dialect.h"
#include "io/formats/header.h"

struct csv {
    struct dialect dialect;
    struct sample sample;
    struct buffer header; /* its line */
    const char *rows;     /* where they begin in the source's head */
};

static bool fits(struct source *source, struct span start) {
    return true;
}

/* Excel's "sep=;" line. */
static void take_separator_line(struct source *source, char *separator) {
    struct span start = source_head(source);
    size_t quote = *start.start == '"';
    if (!span_starts(span_after(start, quote), "sep=") || start.size < 6 + 2 * quote ||
        !is_line_end(start.start[5 + 2 * quote]))
        return;
    *separator = start.start[4 + quote];
    source_consume(source, start.start + 5 + 2 * quote);
}

/* Its format has named the columns. */
static percep_status open_named(struct source *source, percep_error *error) {
    struct csv *csv = source->state;
    csv->rows = source->head.bytes;
    TRY(need_memory(sample_profile(&csv->sample, source->table.names.size, 0), error));
    sample_describe(&csv->sample, &source->table);
    return PERCEP_OK;
}

static percep_status open_csv(struct source *source, percep_error *error) {
    struct csv *csv = source->state;
    struct sample *sample = &csv->sample;
    const percep_options *options = source->request->options;
    const percep_schema *schema = source->request->schema;
    struct dialect *dialect = &csv->dialect;
    char stated[2] = "";
    const struct staging *staging = source->input.staging;
    if (!staging)
        take_separator_line(source, stated);
    struct span start = source_head(source);
    double share = 0;
    bool one_category = source->request->model && schema->categories == 1 && !schema->numbers &&
                        !source->request->needs_labels;
    if (staging)
        *dialect = (struct dialect){staging->separator, .point = '.'};
    else
        TRY(dialect_guess(start,
                          options->separator ? options->separator
                          : stated[0]        ? stated
                                             : nullptr,
                          !source->request->labels_only && !one_category, dialect, &share, error));
    TRY(need_memory(sample_split(sample, dialect, start, SIZE_MAX), error));
    dialect->point = sample->point =
        (char)(staging && staging->point           ? staging->point
               : options->decimal == DECIMAL_AUTO  ? dialect_point(sample)
               : options->decimal == DECIMAL_COMMA ? ','
                                                   : '.');
    source->table.point = dialect->point;
    source->table.separator = dialect->separator;
    if (source->table.names.size)
        return open_named(source, error);
    TRY(header_find(source, sample, &csv->header, &csv->rows, error));
    sample_describe(sample, &source->table);
    return PERCEP_OK;
}

static void close_csv(void *state) {
    struct csv *csv = state;
    sample_free(&csv->sample);
    buffer_free(&csv->header);
}

static percep_status ready(struct source *source, percep_error *error) {
    struct csv *csv = source->state;
    if (csv->rows && (!source->input.staging || !source->input.staging->point))
        TRY(dialect_check_points(source, &csv->sample, error));
    sample_free(&csv->sample);
    if (csv->rows)
        source_consume(source, csv->rows);
    csv->rows = nullptr;
    /* A run of numbers would take the separator for a decimal mark. */
    for (size_t j = 0; csv->dialect.point == csv->dialect.separator && j < source->table.names.size;
         j++)
        source->binding.columns[j].run = 0;
    return PERCEP_OK;
}

static size_t whole(const struct source *source, struct span text) {
    return cells_whole(&((const struct csv *)source->state)->dialect, text);
}

static percep_status next(struct source *source, struct chunk *chunk, percep_error *error) {
    return chunk_read(source, chunk, whole, error);
}

static percep_status parse(const struct source *source, struct chunk *chunk, percep_error *error) {
    const struct csv *csv = source->state;
    return delimited_parse(source, chunk, &csv->dialect,
                           (struct span){csv->header.bytes, csv->header.size}, error);
}

const struct format csv_format = {.name = "csv",
                                  .delimited = true,
                                  .state_size = sizeof(struct csv),
                                  .fits = fits,
                                  .open = open_csv,
                                  .ready = ready,
                                  .next = next,
                                  .parse = parse,
                                  .close = close_csv};
