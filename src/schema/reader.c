#include "schema/reader.h"

#include "data/buckets.h"
#include "data/read_summary.h"
#include "io/formats/choose.h"
#include "parallel/communicator.h"
#include "parallel/pipeline.h"
#include "platform/system.h"
#include "schema/bind.h"
#include "schema/collect.h"
#include "schema/sequences.h"

void reader_free_spellings(struct reader *reader) {
    for (size_t j = 0; reader->parser.spellings && j < reader->parser.data->schema.categories + 2;
         j++)
        spelling_free(&reader->parser.spellings[j]);
    free(reader->parser.spellings);
    reader->parser.spellings = nullptr;
}

void reader_free(void *context) {
    struct reader *reader = context;
    if (!reader)
        return;
    format_close(&reader->parser.source, &reader->parser.format);
    reader_free_spellings(reader);
    inference_free(&reader->inference);
    buffer_free(&reader->file_ends);
    buffer_free(&reader->told);
    buffer_free(&reader->request.label_advice);
    percep_data_free(reader->parser.outside_labels);
    free(reader);
}

/* A column whose role is still open may need its values: as the only input, it could be text. */
static enum hashing hashing_of(const struct reader *reader, size_t column) {
    const struct finding *findings = (const struct finding *)reader->inference.findings.bytes;
    if (!reader->request.reviewed || findings[column].given || findings[column].declared)
        return HASH_ALWAYS;
    return schema_inputs(reader->request.schema) > 1 ? HASH_CATEGORIES : HASH_NEVER;
}

percep_status reader_open_spellings(struct reader *reader, percep_error *error) {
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
                              .values = &schema->levels[j],
                              .point = reader->parser.source.table.point,
                              .hashing = hashing_of(reader, column)};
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

percep_status reader_open_file(struct reader *reader, percep_error *error) {
    struct source *source = &reader->parser.source;
    TRY(format_open(&reader->request, source, &reader->parser.format, error));
    TRY(bind_file(reader, error));
    if (reader->parser.format->ready)
        TRY(reader->parser.format->ready(source, error));
    buffer_free(&source->head);
    if (!reader->request.file)
        TRY(reader_open_spellings(reader, error));
    source->binding.exact =
        reader->parser.spellings[label_values(reader->request.schema)].mode == SPELLING_EXACT;
    if (reader->parser.data->schema.numbers &&
        source->table.sparse != !reader->parser.data->block.columns)
        return fail(error, PERCEP_BAD_DATA, "%s: dense and sparse files cannot form one data set",
                    source->table.name);
    return PERCEP_OK;
}

size_t reader_expected_bytes(const struct reader *reader) {
    const struct input *input = &reader->parser.source.input;
    if (input->ended && reader->request.files == 1)
        return input_ahead(input).size;
    return input->regular && !input->zipped && reader->request.files == 1 ? input->file_size
                                                                          : SIZE_MAX / 1024;
}

percep_status parse_piece(struct reader *reader, const struct chunk_steps *steps,
                          percep_error *error) {
    /* A checkpoint is due after so long, however slowly the rows come. */
    enum {
        PIECE_BYTES = 128 * CHUNK_BYTES,
        SECONDS_A_CHECKPOINT = 1,
        MOST_SECONDS = 30,
        ROWS_A_SECOND = 1 << 18
    };
    struct source *source = &reader->parser.source;
    const size_t seconds =
        MIN(SECONDS_A_CHECKPOINT + reader->parser.data->read_summary->rows / ROWS_A_SECOND,
            MOST_SECONDS);
    source->paused = false;
    source->bytes_left = PIECE_BYTES;
    source->deadline =
        source->pauses && reader->options.listener.checkpoint ? seconds_now() + (double)seconds : 0;
    return parse_file(&reader->parser, steps, error);
}

percep_status reader_collect(struct reader *reader, reading *read, percep_error *error) {
    const percep_options *options = &reader->options;
    /* A resumed run must store its rows as the first run did. */
    const bool single = reader->request.model
                            ? reader->request.model->single_precision
                            : options_with_defaults(options).precision == PRECISION_SINGLE;
    struct collector collector = {.data = reader->parser.data, .options = options};
    collector.may_round = single && options->task & (PERCEP_TRAIN | PERCEP_CROSS_VALIDATE);
    /* Growing a block can take one and a half times its size, and training needs room too. */
    collector.most_bytes = reader->request.labels_only ? SIZE_MAX : memory_limit() / 4;
    collector.streams = options->stream && !reader->parser.source.pauses;
    const struct chunk_steps steps = {
        &collector, pipeline_workers(options->threads, 2 * reader_expected_bytes(reader)),
        collect_measure, collect_keep, 0};
    const percep_status status = read(reader, &steps, error);
    buffer_free(&collector.watched);
    TRY(status);
    return collect_finish(&collector, error);
}

void reader_tell_of_buckets(struct reader *reader) {
    enum { TOLD_NOTHING, TOLD_HASHED, TOLD_FULL, BUCKETS = 1 << BUCKET_BITS };
    const percep_schema *schema = reader->request.schema;
    for (size_t j = 0; j < schema->categories; j++) {
        if (j == reader->told.size)
            BUFFER_PUSH(&reader->told, char, TOLD_NOTHING);
        if (reader->told.failed || reader->told.bytes[j] == TOLD_FULL ||
            schema->levels[j].size <= MOST_NAMED_LEVELS)
            continue;
        const size_t buckets = count_buckets(&schema->levels[j]);
        const char *name = schema_input_name(schema, ROLE_CATEGORY, j);
        if (buckets && reader->told.bytes[j] == TOLD_NOTHING)
            notify(&reader->options.listener,
                   "column '%s' has over %d values, so the later ones are hashed to %d weights",
                   name, MOST_NAMED_LEVELS, BUCKETS);
        const bool full = buckets > BUCKETS / 8 * 7;
        if (full)
            warn_user(&reader->options.listener,
                      "column '%s' has over two hashed values to a weight, so little is learned of "
                      "its rare ones",
                      name);
        reader->told.bytes[j] = (char)(full ? TOLD_FULL : buckets ? TOLD_HASHED : TOLD_NOTHING);
    }
}

percep_status reader_run(struct reader *reader, const struct chunk_steps *steps,
                         percep_error *error) {
    const percep_team *communicator = &reader->options.communicator;
    for (; reader->request.file < reader->request.files; reader->request.file++) {
        if (ranks_share_files(&reader->request) &&
            reader->request.file % communicator->size != communicator->rank) {
            format_close(&reader->parser.source, &reader->parser.format);
            continue;
        }
        if (reader->request.file)
            TRY(reader_open_file(reader, error));
        /* A first piece must show what the columns are, and hold something to learn. */
        enum { LEAST_FIRST_ROWS = 200 };
        const percep_data *data = reader->parser.data;
        do
            TRY(parse_piece(reader, steps, error));
        while (reader->parser.source.paused &&
               (data->live_rows < LEAST_FIRST_ROWS || data->schema.classes.size < 2));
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

percep_status reader_new(const char *const *paths, size_t count, const percep_schema *schema,
                         const percep_options *options, percep_data **data, struct reader **reader,
                         percep_error *error) {
    *reader = nullptr;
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
