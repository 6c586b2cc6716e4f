/* Reading files as one data set, all at once. */
#include "schema/read.h"

#include "data/windows.h"
#include "parallel/communicator.h"
#include "platform/system.h"
#include "schema/labels.h"
#include "schema/pieces.h"
#include "schema/review.h"

static percep_status read_all(struct reader *reader, percep_error *error) {
    percep_data *data = reader->parser.data;
    const percep_options *options = &reader->options;

    if (!reader->request.model)
        TRY(percep_options_check(options, error));
    data->block.type = PERCEP_UINT8;
    reader->parser.source.pauses = reads_in_pieces(reader);
    TRY(reader_collect(reader, reader_run, error));
    reader->request.open_ended = reader->parser.source.paused;
    for (size_t j = 0; j <= label_values(reader->request.schema); j++)
        TRY(spelling_settle(&reader->parser.spellings[j], options, error));
    if (!reader->request.model && !reader->request.labels_only &&
        !communicator_present(&options->communicator))
        TRY(labels_check(&reader->parser.source, &data->schema.classes, true, error));
    reader_free_spellings(reader);

    TRY(review_columns(&reader->request, &reader->inference, data, error));
    if (!reader->request.labels_only && !schema_inputs(&data->schema))
        return fail(error, PERCEP_BAD_DATA,
                    "%s has no column to learn from, as all but the label are left out; --numeric, "
                    "--categorical or --text keeps one",
                    reader->request.paths[0]);
    TRY(groups_settle(&reader->inference.grouping, &reader->request, data, error));
    reader_tell_of_buckets(reader);
    percep_schema *schema = &data->schema;
    schema->window = reader->request.model ? schema->window : options->window;
    schema->step = options->step  ? options->step
                   : schema->step ? schema->step
                                  : divide_up(schema->window, 2);
    if (!schema->window)
        return options->step ? fail(error, PERCEP_BAD_USAGE, "--step needs --window") : PERCEP_OK;
    TRY(need_memory(!reader->file_ends.failed, error));
    return data_cut_windows(data, &reader->file_ends, error);
}

static percep_status read_outside_labels(struct reader *reader, percep_error *error) {
    if (communicator_present(&reader->options.communicator))
        return fail(error, PERCEP_BAD_USAGE,
                    "--mpi needs the labels in the data files, not in --labels");
    percep_options options;
    options_init(&options, PERCEP_TRAIN);
    options.label = reader->options.label;
    options.encoding = reader->options.encoding;
    options.spelling = reader->options.spelling;
    options.multilabel = reader->options.multilabel;
    options.listener = reader->options.listener;
    reader->options.label = nullptr;
    struct reader *inner = nullptr;
    percep_status status = reader_new(&reader->options.labels, 1, nullptr, &options,
                                      &reader->parser.outside_labels, &inner, error);
    if (status == PERCEP_OK) {
        inner->request.labels_only = true;
        status = reader_open_file(inner, error);
    }
    if (status == PERCEP_OK)
        status = read_all(inner, error);
    if (status == PERCEP_OK)
        status = labels_from_indicators(reader->parser.outside_labels, error);
    if (status == PERCEP_OK && inner->parser.source.table.names.size > 1)
        notify(&options.listener, "%s: labels are paired with rows by their order alone",
               reader->options.labels);
    reader_free(inner);
    return status;
}

percep_status reader_open_first_file(struct reader *reader, percep_error *error) {
    if (reader->options.labels)
        TRY(read_outside_labels(reader, error));
    TRY(reader_open_file(reader, error));
    if (communicator_present(&reader->options.communicator) && !reader->parser.source.input.regular)
        return fail(error, PERCEP_BAD_USAGE,
                    "--mpi needs files that every rank can open, not a pipe");
    return PERCEP_OK;
}

/* `wordy` has a byte for each column. It gains one if words in a column of numbers ended this try,
 * and the files can be read again. */
static percep_status try_reading(const char *const *paths, size_t count,
                                 const percep_schema *schema, const percep_options *options,
                                 struct buffer *wordy, percep_data **data, percep_error *error) {
    struct reader *reader = nullptr;
    percep_status status = reader_new(paths, count, schema, options, data, &reader, error);
    if (status == PERCEP_OK && wordy->size) {
        reader->options.listener.notice = nullptr; /* The first try has told of the files' tops. */
        buffer_add(&reader->inference.wordy, wordy->bytes, wordy->size);
    }
    if (status == PERCEP_OK)
        status = reader_open_first_file(reader, error);
    if (status == PERCEP_OK) {
        reader->options.listener = options ? options->listener : reader->options.listener;
        status = read_all(reader, error);
    }
    const struct source *source = reader ? &reader->parser.source : nullptr;
    if (source && reader->parser.wordy_column && reader->request.reviewed &&
        source->input.regular && !source->table.complete) {
        const size_t column =
            dictionary_find(&(*data)->schema.names,
                            dictionary_span(&source->table.names, reader->parser.wordy_column - 1));
        while (column != NONE && wordy->size < (*data)->schema.names.size && !wordy->failed)
            buffer_add(wordy, "", 1);
        if (column < wordy->size)
            wordy->bytes[column] = 1;
    }
    if (status == PERCEP_OK && reader->request.open_ended)
        pieces_attach(reader);
    else
        reader_free(reader);
    if (status != PERCEP_OK) {
        percep_data_free(*data);
        *data = nullptr;
    }
    return status;
}

static size_t count_marked(const struct buffer *marks) {
    size_t count = 0;
    for (size_t i = 0; i < marks->size; i++)
        count += marks->bytes[i] != 0;
    return count;
}

percep_status percep_data_read(const char *const *paths, size_t count, const percep_schema *schema,
                               const percep_options *options, percep_data **data,
                               percep_error *error) {
    enum { MOST_TRIES = 8 };
    const double began = seconds_now();
    struct buffer wordy = {};
    percep_status status = try_reading(paths, count, schema, options, &wordy, data, error);
    /* If the words prove to be strays after all, the first error stands, as it names their line. */
    for (size_t tries = 1;
         status == PERCEP_BAD_DATA && tries == count_marked(&wordy) && tries < MOST_TRIES;
         tries++) {
        percep_error later;
        status = try_reading(paths, count, schema, options, &wordy, data, &later);
        if (error && status != PERCEP_OK && status != PERCEP_BAD_DATA)
            *error = later;
    }
    buffer_free(&wordy);
    if (status == PERCEP_OK)
        (*data)->read_seconds = seconds_now() - began;
    if (status == PERCEP_NO_MEMORY && !schema && !(options && options->stream))
        error_set(error, status, "out of memory while reading; try --stream");
    return status;
}
