/* The start of a file: what format it is in, and getting to its first record. */
#include "base/unicode.h"
#include "read/reader.h"

/* In the order of the option's choices, which is also the order they are tried in. */
static const struct format *const formats[] = {&npy_format, &arff_format, &svmlight_format,
                                               &lines_format, &csv_format};

static const struct {
    const char *magic, *advice; /* in lower case */
} foreign_files[] = {
    {"pk\x03\x04", "a workbook or zip archive; save the sheet as CSV, or unpack it"},
    {"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"},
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

static percep_status refuse_foreign(const struct reader *reader, percep_error *error) {
    struct span bytes = input_ahead(&reader->input);
    for (size_t i = 0; i < COUNT_OF(foreign_files); i++)
        if (span_starts(bytes, foreign_files[i].magic))
            return fail(error, PERCEP_BAD_DATA, "%s is %s", reader->input.name,
                        foreign_files[i].advice);
    if (bytes.size > 8 && span_starts(span_after(bytes, 8), "{\"__metadata__"))
        return fail(error, PERCEP_BAD_DATA, "%s is a model, where data is needed",
                    reader->input.name);
    if (memchr(bytes.start, '\0', MIN(bytes.size, 512)))
        return fail(error, PERCEP_BAD_DATA,
                    "%s is a binary file, not text; if it is UTF-16, use --encoding utf-16le",
                    reader->input.name);
    return PERCEP_OK;
}

percep_status reader_look(struct reader *reader, size_t bytes, size_t lines, percep_error *error) {
    struct input *input = &reader->input;
    struct span text;
    bool all = false;
    for (;; bytes = reader->eager ? text.size + 1 : MIN(2 * bytes, MOST_RECORD_BYTES + 1)) {
        TRY(input_look(input, bytes + !reader->eager, error));
        text = input_ahead(input);
        all = input->ended && (reader->eager || text.size <= bytes);
        /* A pipe hands over other amounts than a file, and must lead to the same guesses. */
        text.size = reader->eager ? text.size : MIN(text.size, bytes);
        reader->newline =
            memchr(text.start, '\n', text.size) || !memchr(text.start, '\r', text.size) ? '\n'
                                                                                        : '\r';
        if (all || text.size > MOST_RECORD_BYTES ||
            count_lines(reader, (struct span){text.start, whole_lines(text)}) >= lines)
            break;
    }
    size_t size = all ? text.size : whole_lines(text);
    if (!size && text.size > MOST_RECORD_BYTES)
        return fail(error, PERCEP_BAD_DATA,
                    "%s, line %zu: the line is longer than the limit of %d MB", input->name,
                    reader->line, MOST_RECORD_BYTES >> 20);
    reader->start.size = 0;
    buffer_add(&reader->start, text.start, size);
    if (!size || !is_line_end(text.start[size - 1]))
        buffer_add(&reader->start, "\n", 1);
    reader->start_is_all = all && reader->files == 1;
    return need_memory(!reader->start.failed, error);
}

void reader_consume(struct reader *reader, const char *at) {
    struct span text = span_between(reader->start.bytes, at);
    reader->line += count_lines(reader, text);
    input_skip(&reader->input, MIN(text.size, input_ahead(&reader->input).size));
    reader->start.size -= text.size;
    memmove(reader->start.bytes, at, reader->start.size);
}

static percep_status skip_lines(struct reader *reader, percep_error *error) {
    while (reader->line <= reader->options.skip && input_ahead(&reader->input).size) {
        struct cursor cursor = {reader->start.bytes, reader->start.bytes + reader->start.size, NULL,
                                0};
        for (size_t line = reader->line; line <= reader->options.skip && cursor.at < cursor.end;)
            line += *cursor.at++ == reader->newline;
        reader_consume(reader, cursor.at);
        TRY(reader_look(reader, STAGE_BYTES * !reader->eager + 1, 1, error));
    }
    return PERCEP_OK;
}

static percep_status look_at_text(struct reader *reader, percep_error *error) {
    TRY(refuse_foreign(reader, error));
    TRY(reader_look(reader, 1, 1, error));
    if (span_starts(input_ahead(&reader->input), "\xef\xbb\xbf"))
        reader_consume(reader, reader->start.bytes + 3);
    TRY(skip_lines(reader, error));
    if (reader->eager && !reader->format)
        reader->eager = plain_lines_fit(reader);
    if (!reader->eager)
        TRY(reader_look(reader, SAMPLE_BYTES, SAMPLE_LINES, error));
    struct cursor cursor = {reader->start.bytes, reader->start.bytes + reader->start.size, NULL, 0};
    if (!reader->eager && !cells_seek_record(&(struct dialect){.separator = ' '}, &cursor))
        return fail(error, PERCEP_BAD_DATA, "%s is empty%s", reader->input.name,
                    reader->options.skip ? " after the skipped lines" : "");
    return check_utf8(reader, start_as_chunk(reader), error);
}

/* JSON and markup have commas enough to pass for a table. */
static percep_status refuse_markup(const struct reader *reader, percep_error *error) {
    static const char *const openings[] = {"{\"", "[{",  "[[",    "{\n",       "[\n",
                                           "{\r", "[\r", "<?xml", "<!doctype", "<html"};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (span_starts((struct span){reader->start.bytes, reader->start.size}, openings[i]))
            return fail(error, PERCEP_BAD_DATA,
                        "%s looks like %s; save it as CSV, or name its --format",
                        reader->input.name, *openings[i] == '<' ? "XML or HTML" : "JSON");
    return PERCEP_OK;
}

static percep_status check_options(const struct reader *reader, percep_error *error) {
    const percep_options *options = &reader->options;
    const char *option = options->separator ? "separator"
                         : options->header  ? "header"
                         : options->decimal ? "decimal"
                                            : NULL;
    if (option && reader->format != &csv_format)
        return fail(error, PERCEP_BAD_USAGE, "--%s is for delimited text, and %s is in %s format",
                    option, reader->input.name, reader->format->name);
    if (reader->format->binary && (options->skip || options->encoding))
        return fail(error, PERCEP_BAD_USAGE, "--skip and --encoding do not apply to a NumPy file");
    return PERCEP_OK;
}

static percep_status choose_format(struct reader *reader, percep_error *error) {
    const percep_options *options = &reader->options;
    TRY(input_look(&reader->input, 1, error));
    if (span_starts(input_ahead(&reader->input), "\x93"))
        TRY(input_look(&reader->input, 8, error));
    reader->format = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (!strcmp(formats[i]->name, options->format))
            reader->format = formats[i];
    if (!reader->format && npy_format.fits(reader, input_ahead(&reader->input)))
        reader->format = &npy_format;
    if (reader->format && reader->format->binary)
        return PERCEP_OK;

    /* A model of one text column may be answering plain lines, which cannot wait for a sample. */
    const percep_schema *model = reader->model;
    reader->eager = model && !reader->needs_labels && model->texts == 1 && !model->numbers &&
                    !model->categories && !options->separator && !options->header &&
                    (!reader->format || reader->format == &lines_format);
    TRY(look_at_text(reader, error));
    if (reader->eager)
        reader->format = &lines_format;
    if (!reader->format && (options->separator || (options->header && !reader->labels_only)))
        reader->format = &csv_format;
    if (!reader->format)
        TRY(refuse_markup(reader, error));
    /* Rows that are all labels have no pair to know them by. */
    if (!reader->format && reader->data->schema.indexed &&
        !memchr(reader->start.bytes, ',', reader->start.size))
        reader->format = &svmlight_format;
    for (size_t i = 1; !reader->format; i++)
        if (formats[i]->fits(reader, (struct span){reader->start.bytes, reader->start.size}) &&
            (formats[i] == &csv_format || !reader->labels_only))
            reader->format = formats[i];
    return PERCEP_OK;
}

static percep_status open_spellings(struct reader *reader, percep_error *error) {
    percep_data *data = reader->data;
    percep_schema *schema = &data->schema;
    TRY(need_memory(NEW(reader->spellings, schema->categories + 2), error));
    if (!reader->model)
        schema->exact = reader->options.spelling == SPELLING_EXACT ||
                        (reader->format == &arff_format && !reader->options.spelling);
    int mode =
        schema->exact && !reader->options.spelling ? SPELLING_EXACT : reader->options.spelling;
    for (size_t j = 0, column = 0; j < schema->categories; j++, column++) {
        column = schema_next(schema, ROLE_CATEGORY, column);
        reader->spellings[j] = (struct spelling){.column = dictionary_name(&schema->names, column),
                                                 .mode = mode,
                                                 .values = &schema->levels[j]};
    }
    const char *label = schema_input_name(schema, ROLE_LABEL, 0);
    reader->spellings[label_values(reader)] = (struct spelling){.column = label ? label : "label",
                                                                .mode = mode,
                                                                .is_label = true,
                                                                .values = &schema->classes};
    /* Merging two patients is the safe mistake. */
    reader->spellings[group_values(reader)] = (struct spelling){
        .column = "group", .mode = mode ? mode : SPELLING_FOLD, .values = &data->groups};
    for (size_t j = 0; j < schema->categories + 2; j++)
        TRY(spelling_seed(&reader->spellings[j], error));
    data->block.columns = reader->layout.sparse ? 0 : schema->numbers;
    data->read_summary->format = reader->format->name;
    return PERCEP_OK;
}

percep_status reader_open_file(struct reader *reader, percep_error *error) {
    reader->line = 1;
    TRY(input_open(&reader->input, reader->paths[reader->file], reader->options.encoding, error));
    TRY(choose_format(reader, error));
    TRY(need_memory(!reader->guess_failed, error));
    TRY(check_options(reader, error));
    TRY(reader->format->open(reader, error));
    TRY(need_memory(!reader->guess_failed && !reader->likely_labels.failed &&
                        !reader->group_name.failed,
                    error));
    buffer_free(&reader->start);
    if (!reader->spellings)
        return open_spellings(reader, error);
    if (reader->data->schema.numbers && reader->layout.sparse != !reader->data->block.columns)
        return fail(error, PERCEP_BAD_DATA, "%s: dense and sparse files cannot form one data set",
                    reader->input.name);
    return PERCEP_OK;
}

void reader_close_file(struct reader *reader) {
    struct layout *layout = &reader->layout;
    input_close(&reader->input);
    dictionary_free(&layout->names);
    free(layout->columns);
    buffer_free(&layout->header_line);
    buffer_free(&layout->declared);
    buffer_free(&layout->unsaid);
    buffer_free(&layout->unsaid_text);
    buffer_free(&layout->other_columns);
    *layout = (struct layout){0};
    buffer_free(&reader->start);
    buffer_free(&reader->carry);
}
