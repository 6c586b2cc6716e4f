/* Reading files as one data set, all at once or as they are scanned. */
#include "base/hash.h"
#include "data/scan.h"
#include "data/windows.h"
#include "io/formats/choose.h"
#include "parallel/communicator.h"
#include "schema/bind.h"
#include "schema/collect.h"
#include "schema/infer.h"
#include "schema/labels.h"
#include "schema/parse.h"
#include "schema/review.h"
#include "schema/sequences.h"

struct reader {
    percep_options options; /* borrows its text */
    struct request request;
    struct parser parser;
    struct inference inference;
    bool grouped, weighted; /* as the first file is */
    bool scanned;
    struct buffer file_ends; /* a size_t each: the rows so far */
    XXH3_state_t checksum;
};

static void free_spellings(struct reader *reader) {
    for (size_t j = 0; reader->parser.spellings && j < reader->parser.data->schema.categories + 2;
         j++)
        spelling_free(&reader->parser.spellings[j]);
    free(reader->parser.spellings);
    reader->parser.spellings = NULL;
}

static void reader_free(void *context) {
    struct reader *reader = context;
    if (!reader)
        return;
    format_close(&reader->parser.source, &reader->parser.format);
    free_spellings(reader);
    inference_free(&reader->inference);
    buffer_free(&reader->file_ends);
    buffer_free(&reader->request.label_advice);
    percep_data_free(reader->parser.outside_labels);
    free(reader);
}

static percep_status open_spellings(struct reader *reader, percep_error *error) {
    percep_data *data = reader->parser.data;
    percep_schema *schema = &data->schema;
    TRY(need_memory(NEW(reader->parser.spellings, schema->categories + 2), error));
    if (!reader->request.model)
        schema->exact = reader->options.spelling == SPELLING_EXACT ||
                        (reader->parser.source.table.exact && !reader->options.spelling);
    int mode =
        schema->exact && !reader->options.spelling ? SPELLING_EXACT : reader->options.spelling;
    for (size_t j = 0, column = 0; j < schema->categories; j++, column++) {
        column = schema_next(schema, ROLE_CATEGORY, column);
        reader->parser.spellings[j] =
            (struct spelling){.column = dictionary_name(&schema->names, column),
                              .mode = mode,
                              .values = &schema->levels[j]};
    }
    const char *label = schema_input_name(schema, ROLE_LABEL, 0);
    reader->parser.spellings[label_values(reader->request.schema)] =
        (struct spelling){.column = label ? label : "label",
                          .mode = mode,
                          .is_label = true,
                          .values = &schema->classes};
    /* Merging two patients is the safe mistake. */
    reader->parser.spellings[group_values(reader->request.schema)] = (struct spelling){
        .column = "group", .mode = mode ? mode : SPELLING_FOLD, .values = &data->groups};
    for (size_t j = 0; j < schema->categories + 2; j++)
        TRY(spelling_seed(&reader->parser.spellings[j], error));
    data->block.columns = reader->parser.source.table.sparse ? 0 : schema->numbers;
    data->read_summary->format = reader->parser.source.format_name;
    data->read_summary->separator =
        (char)(strcmp(data->read_summary->format, "csv") ? 0
                                                         : reader->parser.source.table.separator);
    data->read_summary->header =
        reader->parser.source.table.separator && reader->parser.source.table.named;
    return PERCEP_OK;
}

/* The first file decides whether rows are grouped. A later one without documents is one. */
static percep_status bind_file_of_sequences(struct reader *reader, percep_error *error) {
    struct source *source = &reader->parser.source;
    TRY(bind_sequences(source, reader->parser.data, error));
    if (reader->request.file)
        source->binding.grouped = reader->grouped;
    else if ((reader->grouped = source->binding.grouped))
        buffer_text(&reader->inference.grouping.name, "document");
    return PERCEP_OK;
}

static percep_status settle_target(struct reader *reader, percep_error *error) {
    const struct source *source = &reader->parser.source;
    const percep_data *outside = reader->parser.outside_labels;
    percep_schema *schema = &reader->parser.data->schema;
    const bool sets = reader->options.multilabel || source->binding.indicators ||
                      (outside && outside->schema.target == TARGET_SET);
    if (!request_has_schema(&reader->request))
        schema->target = sets ? TARGET_SET : source->table.target;
    if (sets && schema->target != TARGET_SET)
        return fail(error, PERCEP_BAD_USAGE,
                    "the model predicts one label a row, and these rows are to have several");
    if (schema->target == TARGET_SET &&
        (reader->options.window || communicator_present(&reader->options.communicator)))
        return fail(error, PERCEP_BAD_USAGE, "--window and --mpi take one label a row");
    return PERCEP_OK;
}

static percep_status bind_file(struct reader *reader, percep_error *error) {
    struct source *source = &reader->parser.source;
    struct grouping *grouping = &reader->inference.grouping;
    const struct binding *binding = &source->binding;
    if (source->table.target == TARGET_SEQUENCE ||
        reader->request.schema->target == TARGET_SEQUENCE)
        return bind_file_of_sequences(reader, error);
    TRY(request_has_schema(&reader->request) || source->table.indexed
            ? bind_columns(source, error)
            : infer_schema(&reader->request, source, &reader->inference, reader->parser.data,
                           error));
    reader->parser.data->schema.indexed |= source->table.indexed;
    if (reader->request.file && reader->parser.data->channels != source->table.channels)
        return fail(error, PERCEP_BAD_DATA, "%s and the first file differ in their channels",
                    source->table.name);
    reader->parser.data->channels = source->table.channels;
    if (reader->request.model)
        groups_guess(grouping, source);
    TRY(bind_finish(source, reader->parser.data, error));
    TRY(settle_target(reader, error));
    source->binding.group_by_stem = grouping->by_stem;
    if (reader->request.file &&
        (reader->grouped != binding->grouped || reader->weighted != binding->weighted))
        return fail(error, PERCEP_BAD_DATA,
                    "%s and the first file differ in their group or weight column",
                    source->table.name);
    reader->grouped = binding->grouped;
    reader->weighted = binding->weighted;
    for (size_t j = 0; !grouping->name.size && j < source->table.names.size; j++)
        if (binding->columns[j].role == ROLE_GROUP)
            buffer_text(&grouping->name, dictionary_name(&source->table.names, j));
    return need_memory(!grouping->name.failed, error);
}

static percep_status open_file(struct reader *reader, percep_error *error) {
    struct source *source = &reader->parser.source;
    TRY(format_open(&reader->request, source, &reader->parser.format, error));
    TRY(bind_file(reader, error));
    if (reader->parser.format->ready)
        TRY(reader->parser.format->ready(source, error));
    buffer_free(&source->head);
    if (!reader->request.file)
        TRY(open_spellings(reader, error));
    source->binding.exact =
        reader->parser.spellings[label_values(reader->request.schema)].mode == SPELLING_EXACT;
    if (reader->parser.data->schema.numbers &&
        source->table.sparse != !reader->parser.data->block.columns)
        return fail(error, PERCEP_BAD_DATA, "%s: dense and sparse files cannot form one data set",
                    source->table.name);
    return PERCEP_OK;
}

/* About how many bytes are to come. */
static size_t expected_bytes(const struct reader *reader) {
    const struct input *input = &reader->parser.source.input;
    if (input->ended && reader->request.files == 1)
        return input_ahead(input).size;
    return input->regular && !input->zipped && reader->request.files == 1 ? input->file_size
                                                                          : SIZE_MAX / 1024;
}

static percep_status run_files(struct reader *reader, const struct chunk_steps *steps,
                               percep_error *error) {
    const percep_team *communicator = &reader->options.communicator;
    for (; reader->request.file < reader->request.files; reader->request.file++) {
        if (ranks_share_files(&reader->request) &&
            reader->request.file % communicator->size != communicator->rank) {
            format_close(&reader->parser.source, &reader->parser.format);
            continue;
        }
        if (reader->request.file)
            TRY(open_file(reader, error));
        TRY(parse_file(&reader->parser, steps, error));
        BUFFER_PUSH(&reader->file_ends, size_t, reader->parser.data->rows);
        if (reader->request.file + 1 < reader->request.files)
            format_close(&reader->parser.source, &reader->parser.format);
    }
    reader->parser.data->read_summary->rows = reader->parser.data->rows;
    if (reader->request.checksum)
        reader->parser.data->read_summary->checksum = XXH3_64bits_digest(&reader->checksum);
    const percep_data *labels = reader->parser.outside_labels;
    if (labels && labels->rows != reader->parser.data->rows)
        return fail(error, PERCEP_BAD_DATA,
                    "%s has %zu labels, and the data has %zu rows; check whether each has a header",
                    reader->options.labels, labels->rows, reader->parser.data->rows);
    const size_t unlabelled = read_summary_unlabelled(reader->parser.data->read_summary);
    if (unlabelled > reader->parser.data->rows)
        return fail(error, PERCEP_BAD_DATA,
                    "%s: the label column '%s' is empty or missing in most rows, %zu of %zu%s",
                    reader->request.paths[0], request_label(&reader->request), unlabelled,
                    unlabelled + reader->parser.data->rows, request_advice(&reader->request));
    warn_of_unmatched(reader->parser.data->read_summary, reader->parser.data->rows,
                      &reader->options.listener);
    if (!communicator_total(communicator, reader->parser.data->rows) &&
        !reader->parser.source.eager)
        return fail(error, PERCEP_BAD_DATA, "%s has %s", reader->request.paths[0],
                    reader->parser.source.table.named ? "a header and no rows" : "no rows");
    return PERCEP_OK;
}

static percep_status read_all(struct reader *reader, percep_error *error) {
    percep_data *data = reader->parser.data;
    const percep_options *options = &reader->options;
    const percep_options settings = options_with_defaults(options);
    if (!reader->request.model)
        TRY(percep_options_check(options, error));
    /* A resumed run must store its rows as the first run did. */
    bool single = reader->request.model ? reader->request.model->single_precision
                                        : settings.precision == PRECISION_SINGLE;
    struct collector collector = {.data = data, .options = options};
    collector.may_round = single && options->task & (PERCEP_TRAIN | PERCEP_CROSS_VALIDATE);
    /* Growing a block can take one and a half times its size, and training needs room too. */
    collector.most_bytes = reader->request.labels_only ? SIZE_MAX : memory_limit() / 4;
    data->block.type = PERCEP_UINT8;
    struct chunk_steps steps = {&collector,
                                pipeline_workers(options->threads, 2 * expected_bytes(reader)),
                                collect_measure, collect_keep, 0};
    percep_status status = run_files(reader, &steps, error);
    buffer_free(&collector.watched);
    TRY(status);
    for (size_t j = 0; j <= label_values(reader->request.schema); j++)
        TRY(spelling_settle(&reader->parser.spellings[j], options, error));
    if (!reader->request.model && !reader->request.labels_only &&
        !communicator_present(&options->communicator))
        TRY(labels_check(&reader->parser.source, &data->schema.classes, true, error));
    free_spellings(reader);
    TRY(collect_finish(&collector, error));
    TRY(review_columns(&reader->request, &reader->inference, data, error));
    if (!reader->request.labels_only && !schema_inputs(&data->schema))
        return fail(error, PERCEP_BAD_DATA,
                    "%s has no column to learn from, as all but the label are left out; --numeric, "
                    "--categorical or --text keeps one",
                    reader->request.paths[0]);
    TRY(groups_settle(&reader->inference.grouping, &reader->request, data, error));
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

static percep_status reader_new(const char *const *paths, size_t count, const percep_schema *schema,
                                const percep_options *options, percep_data **data,
                                struct reader **reader, percep_error *error) {
    *reader = NULL;
    TRY(need_memory(NEW(*data, 1) && NEW(*reader, 1), error));
    (*reader)->parser.data = *data;
    (*reader)->options = *options_or_default(options, &(*reader)->options);
    (*reader)->request = (struct request){
        .options = &(*reader)->options,
        .paths = paths,
        .files = count,
        .schema = &(*data)->schema,
        .model = schema,
        .needs_labels = !schema || (options && !(options->task & (PERCEP_PREDICT | PERCEP_EXPORT))),
        .labels_outside = (*reader)->options.labels};
    if (options && options->plots) {
        XXH3_64bits_reset(&(*reader)->checksum);
        (*reader)->request.checksum = &(*reader)->checksum;
    }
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
    options.multilabel = reader->options.multilabel;
    options.listener = reader->options.listener;
    reader->options.label = NULL;
    struct reader *inner = NULL;
    percep_status status = reader_new(&reader->options.labels, 1, NULL, &options,
                                      &reader->parser.outside_labels, &inner, error);
    if (status == PERCEP_OK) {
        inner->request.labels_only = true;
        status = open_file(inner, error);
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

static percep_status open_first_file(struct reader *reader, percep_error *error) {
    if (reader->options.labels)
        TRY(read_outside_labels(reader, error));
    TRY(open_file(reader, error));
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
    struct reader *reader = NULL;
    percep_status status = reader_new(paths, count, schema, options, data, &reader, error);
    if (status == PERCEP_OK && wordy->size) {
        reader->options.listener.notice = NULL; /* The first try has told of the files' tops. */
        buffer_add(&reader->inference.wordy, wordy->bytes, wordy->size);
    }
    if (status == PERCEP_OK)
        status = open_first_file(reader, error);
    if (status == PERCEP_OK) {
        reader->options.listener = options ? options->listener : reader->options.listener;
        status = read_all(reader, error);
    }
    const struct source *source = reader ? &reader->parser.source : NULL;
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
    reader_free(reader);
    if (status != PERCEP_OK) {
        percep_data_free(*data);
        *data = NULL;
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
    struct buffer wordy = {0};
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
    enum { LEAST_ROW_BYTES = 2, MOST_RESULT_BYTES = 4 << 20 };
    struct lazy_scan job = {.scan = scan};
    percep_status status = run_files(
        reader,
        &(struct chunk_steps){&job, scan->workers, lazy_work, lazy_commit,
                              LEAST_ROW_BYTES * (MOST_RESULT_BYTES / (scan->result_bytes + 1) + 1)},
        error);
    for (size_t i = 0; i < scan->workers; i++)
        buffer_free(&job.positions[i]);
    TRY(status);
    return groups_settle(&reader->inference.grouping, &reader->request, reader->parser.data, error);
}

percep_status percep_data_open(const char *const *paths, size_t count, const percep_schema *schema,
                               const percep_options *options, percep_data **data,
                               percep_error *error) {
    if (schema && schema->window)
        return percep_data_read(paths, count, schema, options, data, error);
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
