#include "io/formats/choose.h"

#include "config/registry.h"
#include "io/cells.h"
#include "io/formats/transpose.h"

#define DECLARE(name) extern const struct format name##_format;
#define ADDRESS(name) &name##_format,
FORMATS(DECLARE)
static const struct format *const formats[] = {FORMATS(ADDRESS)};

static const struct {
    const char *magic, *advice; /* in lower case */
} foreign_files[] = {
    {"\xd0\xcf\x11\xe0", "an old or encrypted Excel workbook; save it as .xlsx or CSV"},
    {"par1\x15", "a Parquet file; save it as CSV"},
    {"bzh91ay", "compressed with bzip2; pipe it in through bzcat"},
    {"\xfd"
     "7zxz",
     "compressed with xz; pipe it in through xzcat"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; pipe it in through zstdcat"},
    {"%pdf-", "a PDF document, not data"},
    {"\xff\xfe", "not UTF-8 from line 1; it looks like UTF-16, so use --encoding utf-16"},
    {"\xfe\xff", "not UTF-8 from line 1; it looks like UTF-16, so use --encoding utf-16"},
};

static percep_status refuse_foreign(const struct source *source, percep_error *error) {
    struct span bytes = input_ahead(&source->input);
    for (size_t i = 0; i < COUNT_OF(foreign_files); i++)
        if (span_starts(bytes, foreign_files[i].magic))
            return fail(error, PERCEP_BAD_DATA, "%s is %s", source->table.name,
                        foreign_files[i].advice);
    if (bytes.size > 8 && span_starts(span_after(bytes, 8), "{\"__metadata__"))
        return fail(error, PERCEP_BAD_DATA, "%s is a model, where data is needed",
                    source->table.name);
    if (memchr(bytes.start, '\0', MIN(bytes.size, 512)))
        return fail(error, PERCEP_BAD_DATA,
                    "%s is a binary file, not text; if it is UTF-16, use --encoding utf-16le",
                    source->table.name);
    return PERCEP_OK;
}

static percep_status skip_lines(struct source *source, percep_error *error) {
    while (source->line <= source->request->options->skip && input_ahead(&source->input).size) {
        struct cursor cursor = cursor_on(source_head(source), nullptr);
        for (size_t line = source->line;
             line <= source->request->options->skip && cursor.at < cursor.end;)
            line += *cursor.at++ == source->newline;
        source_consume(source, cursor.at);
        TRY(source_look(source, STAGE_BYTES * !source->eager + 1, 1, error));
    }
    return PERCEP_OK;
}

/* The format in which a model may be answering lines. */
static const struct format *line_format(const percep_schema *model) {
    return model->target == TARGET_SEQUENCE ? &conll_format
           : model->indexed                 ? &vw_format
                                            : &lines_format;
}

static percep_status look_at_text(struct source *source, const struct format **format,
                                  percep_error *error) {
    TRY(input_look(&source->input, 1, error));
    TRY(refuse_foreign(source, error));
    TRY(source_look(source, 1, 1, error));
    if (span_starts(input_ahead(&source->input), "\xef\xbb\xbf"))
        source_consume(source, source->head.bytes + 3);
    TRY(skip_lines(source, error));
    for (size_t i = 0; source->eager && !*format && i < COUNT_OF(formats); i++)
        if (formats[i]->fits_line && formats[i] == line_format(source->request->model) &&
            formats[i]->fits_line(source, source_head(source)))
            *format = formats[i];
    source->eager = source->eager && *format;
    if (!source->eager)
        TRY(source_look(source, SAMPLE_BYTES, SAMPLE_LINES, error));
    struct cursor cursor = cursor_on(source_head(source), nullptr);
    if (!source->eager && !cells_seek_record(&(struct dialect){.separator = ' '}, &cursor))
        return fail(error, PERCEP_BAD_DATA, "%s is empty%s", source->table.name,
                    source->request->options->skip ? " after the skipped lines" : "");
    return check_utf8(source, source_head(source), source->line, error);
}

/* JSON and markup have commas enough to pass for a table. */
static percep_status refuse_markup(const struct source *source, percep_error *error) {
    static const char *const openings[] = {"{\"", "[{",  "[[",    "{\n",       "[\n",
                                           "{\r", "[\r", "<?xml", "<!doctype", "<html"};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (span_starts(source_head(source), openings[i]))
            return fail(error, PERCEP_BAD_DATA,
                        "%s looks like %s; save it as CSV or JSON Lines, or name its --format",
                        source->table.name, *openings[i] == '<' ? "XML or HTML" : "JSON");
    return PERCEP_OK;
}

static percep_status check_options(const struct source *source, const struct format *format,
                                   percep_error *error) {
    const percep_options *options = source->request->options;
    const unsigned takes = format->layout_options | (format->binary ? 0 : TAKES_ENCODING) |
                           (format->delimited ? TAKES_TOP | TAKES_TRANSPOSE : 0);
    const char *option = options->separator && !format->delimited                  ? "separator"
                         : options->decimal && !format->delimited                  ? "decimal"
                         : options->header && !(takes & TAKES_TOP)                 ? "header"
                         : options->skip && format->binary && !(takes & TAKES_TOP) ? "skip"
                         : options->encoding && !(takes & TAKES_ENCODING)          ? "encoding"
                         : options->sheet && !(takes & TAKES_SHEET)                ? "sheet"
                         : options->transpose && !(takes & TAKES_TRANSPOSE)        ? "transpose"
                                                                                   : nullptr;
    if (option)
        return fail(error, PERCEP_BAD_USAGE, "--%s does not apply to %s, which is in %s format",
                    option, source->table.name, format->name);
    return PERCEP_OK;
}

/* Makes the input the delimited text that `convert` writes. */
static percep_status stage(struct source *source,
                           percep_status (*convert)(struct source *, struct staging *,
                                                    percep_error *),
                           percep_error *error) {
    struct staging *staging = nullptr;
    TRY(need_memory(NEW(staging, 1), error));
    *staging = (struct staging){.separator = '\t', .point = '.'};
    buffer_text(&staging->name, source->input.name);
    const percep_status status =
        buffer_string(&staging->name)[0] ? convert(source, staging, error) : fail_memory(error);
    if (status != PERCEP_OK)
        staging_free(staging);
    TRY(status);
    TRY(input_stage(&source->input, staging, error));
    staging->columns = source->table.names.size;
    source->table.name = staging->name.bytes;
    source->line = 1;
    source->carry.size = 0;
    if (!staging->extent.rows)
        return fail(error, PERCEP_BAD_DATA, "%s has no rows", source->table.name);
    return source_look(source, SAMPLE_BYTES, SAMPLE_LINES, error);
}

static percep_status convert(struct source *source, const struct format **format,
                             percep_error *error) {
    if ((*format)->convert) {
        TRY(stage(source, (*format)->convert, error));
        source->binary = false;
        source->counts_rows = (*format)->binary;
        if ((*format)->layout_options & TAKES_TOP)
            TRY(skip_lines(source, error));
        TRY(source_look(source, SAMPLE_BYTES, SAMPLE_LINES, error));
        *format = &csv_format;
    }
    return source->request->options->transpose ? stage(source, transpose_text, error) : PERCEP_OK;
}

static percep_status choose_binary(struct source *source, const struct format **format,
                                   percep_error *error) {
    enum { MAGIC_BYTES = 64 };
    struct input *input = &source->input;
    /* A whole line may be waiting for its answer. */
    while (!input->ended && input_ahead(input).size < MAGIC_BYTES &&
           !whole_lines(input_ahead(input)))
        TRY(input_look(input, input_ahead(input).size + 1, error));
    for (size_t i = 0; !*format && i < COUNT_OF(formats); i++)
        if (formats[i]->binary && formats[i]->fits(source, input_ahead(input)))
            *format = formats[i];
    return PERCEP_OK;
}

/* Where answers or checkpoints are awaited, a pipe gets so long to show what it holds. */
static const double SECONDS_FOR_A_SAMPLE = 0.5;

static percep_status choose_text(struct source *source, const struct format **format,
                                 percep_error *error) {
    const struct request *request = source->request;
    const percep_options *options = request->options;
    /* A model of one text column or of vw features may be answering lines, which cannot wait for a
     * sample. */
    source->eager = request->model && !request->needs_labels &&
                    ((request->model->texts == 1 && schema_inputs(request->model) == 1) ||
                     (request->model->indexed && !source->input.regular)) &&
                    !options->separator && !options->header && !options->transpose &&
                    (!*format || ((*format)->fits_line && *format != &conll_format));
    const bool awaited = options->task == PERCEP_PREDICT ||
                         (options->listener.checkpoint && request_is_one_pass(request));
    source->input.patience = awaited && !source->input.regular ? SECONDS_FOR_A_SAMPLE : 0;
    TRY(look_at_text(source, format, error));
    if (request->schema->target == TARGET_SEQUENCE && (!*format || *format == &lines_format))
        *format = &conll_format;
    const bool delimited =
        options->separator || options->transpose || (options->header && !request->labels_only);
    for (size_t i = 0; !*format && i < COUNT_OF(formats); i++) {
        if (formats[i]->binary || (!formats[i]->delimited && (delimited || request->labels_only)))
            continue;
        if (!delimited && !formats[i]->convert)
            TRY(refuse_markup(source, error));
        if (formats[i]->fits(source, source_head(source)))
            *format = formats[i];
    }
    return need_memory(!source->failed, error);
}

percep_status format_open(const struct request *request, struct source *source,
                          const struct format **format, percep_error *error) {
    *source = (struct source){.request = request, .line = 1, .table.point = '.'};
    TRY(input_open(&source->input, request->paths[request->file], request->checksum, error));
    source->table.name = source->input.name;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (!strcmp(formats[i]->name, request->options->format))
            *format = formats[i];
    TRY(choose_binary(source, format, error));
    source->binary = *format && (*format)->binary;
    if (!source->binary) {
        TRY(input_decode(&source->input, request->options->encoding, error));
        TRY(choose_text(source, format, error));
    }
    TRY(check_options(source, *format, error));
    source->format_name = (*format)->name;
    TRY(convert(source, format, error));
    TRY(need_memory(source->state = allocate(1, (*format)->state_size), error));
    TRY((*format)->open(source, error));
    return need_memory(!source->failed && !source->table.declared.failed, error);
}

void format_close(struct source *source, const struct format **format) {
    if (source->state && (*format)->close)
        (*format)->close(source->state);
    source_close(source);
    *format = nullptr;
}
