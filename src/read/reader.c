/* Reading files as one data set, all at once or as they are scanned. */
#include "read/reader.h"

#include "parallel/communicator.h"

static void free_spellings(struct reader *reader) {
    for (size_t j = 0; reader->spellings && j < reader->data->schema.categories + 2; j++)
        spelling_free(&reader->spellings[j]);
    free(reader->spellings);
    reader->spellings = NULL;
}

static void reader_free(void *context) {
    struct reader *reader = context;
    if (!reader)
        return;
    reader_close_file(reader);
    free_spellings(reader);
    buffer_free(&reader->group_name);
    buffer_free(&reader->undecided);
    buffer_free(&reader->likely_labels);
    buffer_free(&reader->watched);
    percep_data_free(reader->outside_labels);
    free(reader);
}

/* About how many bytes are to come. */
static size_t expected_bytes(const struct reader *reader) {
    const struct input *input = &reader->input;
    if (input->ended && reader->files == 1)
        return input_ahead(input).size;
    return input->regular && !input->zipped && reader->files == 1 ? input->file_size
                                                                  : SIZE_MAX / 1024;
}

static percep_status run_files(struct reader *reader, const struct chunk_steps *steps,
                               percep_error *error) {
    const percep_team *communicator = &reader->options.communicator;
    for (; reader->file < reader->files; reader->file++) {
        if (reader_shares_files(reader) &&
            reader->file % communicator->size != communicator->rank) {
            reader_close_file(reader);
            continue;
        }
        if (reader->file)
            TRY(reader_open_file(reader, error));
        TRY(reader_run_file(reader, steps, error));
        if (reader->file + 1 < reader->files)
            reader_close_file(reader);
    }
    const percep_data *labels = reader->outside_labels;
    if (labels && labels->rows != reader->data->rows)
        return fail(error, PERCEP_BAD_DATA,
                    "%s has %zu labels, and the data has %zu rows; check whether each has a header",
                    reader->options.labels, labels->rows, reader->data->rows);
    if (!communicator_total(communicator, reader->data->rows) && !reader->eager)
        return fail(error, PERCEP_BAD_DATA, "%s has %s", reader->paths[0],
                    reader->layout.named ? "a header and no rows" : "no rows");
    return PERCEP_OK;
}

static percep_status read_all(struct reader *reader, percep_error *error) {
    percep_data *data = reader->data;
    const percep_options *options = &reader->options;
    const percep_options settings = options_with_defaults(options);
    if (!reader->model)
        TRY(percep_options_check(options, error));
    /* A resumed run must store its rows as the first run did. */
    bool single =
        reader->model ? reader->model->single_precision : settings.precision == PRECISION_SINGLE;
    reader->may_round = single && options->task & (PERCEP_TRAIN | PERCEP_CROSS_VALIDATE);
    /* Growing a block can take one and a half times its size, and training needs room too. */
    reader->most_bytes = reader->labels_only ? SIZE_MAX : memory_limit() / 4;
    data->block.type = PERCEP_UINT8;
    struct chunk_steps steps = {reader,
                                pipeline_workers(options->threads, 2 * expected_bytes(reader)),
                                collect_measure, collect_keep};
    TRY(run_files(reader, &steps, error));
    for (size_t j = 0; j <= label_values(reader); j++)
        TRY(spelling_settle(&reader->spellings[j], options, error));
    if (!reader->model && !reader->labels_only && !communicator_present(&options->communicator))
        TRY(check_labels(reader, &data->schema.classes, true, error));
    free_spellings(reader);
    TRY(columns_review(reader, error));
    TRY(collect_finish(reader, error));
    if (!reader->labels_only &&
        !(data->schema.numbers + data->schema.categories + data->schema.texts))
        return fail(error, PERCEP_BAD_DATA, "%s has no features to learn from", reader->paths[0]);
    return groups_settle(reader, error);
}

static percep_status reader_new(const char *const *paths, size_t count, const percep_schema *schema,
                                const percep_options *options, percep_data **data,
                                struct reader **reader, percep_error *error) {
    *reader = NULL;
    TRY(need_memory(NEW(*data, 1) && NEW(*reader, 1), error));
    **reader = (struct reader){.paths = paths, .files = count, .data = *data, .model = schema};
    (*reader)->options = *options_or_default(options, &(*reader)->options);
    (*reader)->needs_labels =
        !schema || (options && !(options->task & (PERCEP_PREDICT | PERCEP_EXPORT)));
    if (!count)
        return fail(error, PERCEP_BAD_USAGE, "no data file is named");
    TRY(need_memory(NEW((*data)->read_summary, 1), error));
    for (size_t i = 0; i < count; i++)
        buffer_add(&(*data)->read_summary->files, paths[i], strlen(paths[i]) + 1);
    percep_schema *own = &(*data)->schema;
    return need_memory(
        !(*data)->read_summary->files.failed &&
            (!schema || (schema_copy_columns(own, schema) && schema_copy_levels(own, schema) &&
                         dictionary_add_all(&own->classes, &schema->classes))),
        error);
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
    options.listener = reader->options.listener;
    reader->options.label = NULL;
    struct reader *inner = NULL;
    percep_status status = reader_new(&reader->options.labels, 1, NULL, &options,
                                      &reader->outside_labels, &inner, error);
    if (status == PERCEP_OK) {
        inner->labels_only = true;
        status = reader_open_file(inner, error);
    }
    if (status == PERCEP_OK)
        status = read_all(inner, error);
    if (status == PERCEP_OK && inner->layout.names.size > 1)
        notify(&options.listener, "%s: labels are paired with rows by their order alone",
               reader->options.labels);
    reader_free(inner);
    return status;
}

static percep_status open_first_file(struct reader *reader, percep_error *error) {
    if (reader->options.labels)
        TRY(read_outside_labels(reader, error));
    TRY(reader_open_file(reader, error));
    if (communicator_present(&reader->options.communicator) && !reader->input.regular)
        return fail(error, PERCEP_BAD_USAGE,
                    "--mpi needs files that every rank can open, not a pipe");
    return PERCEP_OK;
}

percep_status percep_data_read(const char *const *paths, size_t count, const percep_schema *schema,
                               const percep_options *options, percep_data **data,
                               percep_error *error) {
    double began = seconds_now();
    struct reader *reader = NULL;
    percep_status status = reader_new(paths, count, schema, options, data, &reader, error);
    if (status == PERCEP_OK)
        status = open_first_file(reader, error);
    if (status == PERCEP_OK)
        status = read_all(reader, error);
    reader_free(reader);
    if (status == PERCEP_OK) {
        (*data)->read_seconds = seconds_now() - began;
        return PERCEP_OK;
    }
    if (status == PERCEP_NO_MEMORY && !schema && !(options && options->stream))
        error_set(error, status, "out of memory while reading; try --stream");
    percep_data_free(*data);
    *data = NULL;
    return status;
}

struct lazy_scan {
    const struct scan *scan;
    struct buffer positions[MOST_WORKERS];
};

static struct rows all_rows(struct lazy_scan *job, size_t worker, const struct chunk *chunk) {
    struct buffer *positions = &job->positions[worker];
    for (size_t i = positions->size / sizeof(size_t); i < chunk->block.rows; i++)
        BUFFER_PUSH(positions, size_t, i);
    return (struct rows){.block = &chunk->block,
                         .index = (const size_t *)positions->bytes,
                         .count = chunk->block.rows};
}

static percep_status lazy_work(void *context, size_t worker, struct chunk *chunk,
                               percep_error *error) {
    struct lazy_scan *job = context;
    struct rows rows = all_rows(job, worker, chunk);
    TRY(need_memory(!job->positions[worker].failed, error));
    chunk->block.first_row = chunk->first_line - 1; /* near enough for a message, until its turn */
    return job->scan->work(job->scan->context, worker, &rows, error);
}

static percep_status lazy_commit(void *context, size_t worker, struct chunk *chunk,
                                 percep_error *error) {
    struct lazy_scan *job = context;
    struct rows rows = all_rows(job, worker, chunk);
    return job->scan->commit ? job->scan->commit(job->scan->context, worker, &rows, error)
                             : PERCEP_OK;
}

static percep_status scan_files(void *context, const struct scan *scan, percep_error *error) {
    struct reader *reader = context;
    if (reader->scanned)
        return fail(error, PERCEP_BAD_USAGE, "data from percep_data_open can be used only once");
    reader->scanned = true;
    struct lazy_scan job = {.scan = scan};
    percep_status status = run_files(
        reader, &(struct chunk_steps){&job, scan->workers, lazy_work, lazy_commit}, error);
    for (size_t i = 0; i < scan->workers; i++)
        buffer_free(&job.positions[i]);
    TRY(status);
    return groups_settle(reader, error);
}

percep_status percep_data_open(const char *const *paths, size_t count, const percep_schema *schema,
                               const percep_options *options, percep_data **data,
                               percep_error *error) {
    struct reader *reader = NULL;
    percep_status status = reader_new(paths, count, schema, options, data, &reader, error);
    if (status == PERCEP_OK && !schema)
        status = fail(error, PERCEP_BAD_USAGE, "percep_data_open needs a model's schema");
    if (status == PERCEP_OK)
        status = open_first_file(reader, error);
    if (status == PERCEP_OK) {
        (*data)->lazy = (struct lazy_rows){reader, scan_files, reader_free};
        (*data)->bytes = 2 * expected_bytes(reader);
        return PERCEP_OK;
    }
    reader_free(reader);
    percep_data_free(*data);
    *data = NULL;
    return status;
}
