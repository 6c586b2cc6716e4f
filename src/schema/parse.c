#include "schema/parse.h"

#include "parallel/communicator.h"
#include "parallel/pipeline.h"
#include "platform/system.h"
#include "schema/labels.h"
#include "schema/markers.h"
#include "schema/totals.h"

enum { LEAST_CHUNK_BYTES = 256, CHUNKS_A_MEMBER = 256 };

struct run {
    struct parser *parser;
    const struct chunk_steps *steps;
    struct pipeline pipeline;
    struct chunk *chunks;
    struct totals totals;

    bool shared; /* the ranks of the team take chunks in turn */
};

static percep_status take(void *context, size_t worker, size_t piece, percep_error *error) {
    struct run *run = context;
    struct source *source = &run->parser->source;
    struct chunk *chunk = &run->chunks[worker];
    chunk->text.size = chunk->records = chunk->total_words = 0;
    chunk->first_line = source->line;
    TRY(run->parser->format->next(source, chunk, error));
    source->line += chunk->records;
    source->bytes_left -= MIN(chunk->text.size, source->bytes_left);
    source->paused =
        source->pauses && !chunk->last &&
        (!source->bytes_left || (source->deadline > 0 && seconds_now() >= source->deadline));
    if (chunk->last || source->paused)
        run->pipeline.pieces = piece + 1;
    const percep_team *communicator = &source->request->options->communicator;
    if (run->shared && (piece + source->request->file) % communicator->size != communicator->rank)
        chunk->text.size = chunk->records = 0;
    return PERCEP_OK;
}

static void recode_part(struct chunk *chunk, enum part part, size_t first, size_t stride) {
    const int32_t *new_codes = (const int32_t *)chunk->codes.bytes;
    int32_t *codes = PART(&chunk->block, part, int32_t);
    for (size_t i = first; i < chunk->block.parts[part].size / sizeof *codes; i += stride)
        codes[i] = new_codes[codes[i]];
}

/* Turns the chunk's own codes of one column into those of the data. */
static percep_status recode(struct parser *parser, struct chunk *chunk, size_t column,
                            percep_error *error) {
    const struct dictionary *values = &chunk->values[column];
    const size_t categories = parser->data->schema.categories;
    const struct source *source = &parser->source;
    struct spelling *spelling = &parser->spellings[column];
    chunk->codes.size = 0;
    int32_t *codes = buffer_extend(&chunk->codes, values->size * sizeof *codes);
    TRY(need_memory(codes, error));
    for (size_t i = 0; i < values->size; i++) {
        struct span text = dictionary_span(values, i);
        spelling_fetch_ahead(spelling, values, i);
        if (column < categories &&
            marks_no_category(source->request, text, spelling->mode == SPELLING_EXACT))
            codes[i] = CODE_MISSING;
        else if (column < categories && request_fixes_levels(source->request))
            TRY(spelling_find(spelling, text, &codes[i], error));
        else
            TRY(spelling_add(spelling, text, dictionary_count(values, i), &codes[i], error));
        if (codes[i] < 0 && column < categories) {
            chunk_count(source, chunk, parser->category_columns[column],
                        codes[i] == CODE_MISSING ? COUNT_MISSING : COUNT_UNSEEN,
                        dictionary_count(values, i));
            chunk->marks_in_categories |=
                codes[i] == CODE_MISSING && span_among(text, "na|nan|null");
        }
    }
    if (column < categories)
        recode_part(chunk, PART_CODES, column, categories);
    else if (column == group_values(source->request->schema))
        recode_part(chunk, PART_GROUPS, 0, 1);
    else
        recode_part(chunk,
                    source->request->schema->target == TARGET_CLASS ? PART_LABELS : PART_TARGETS, 0,
                    1);
    return PERCEP_OK;
}

static percep_status work(void *context, size_t worker, size_t piece, percep_error *error) {
    struct run *run = context;
    struct parser *parser = run->parser;
    const struct source *source = &parser->source;
    struct chunk *chunk = &run->chunks[worker];
    const percep_schema *schema = &parser->data->schema;
    block_clear(&chunk->block);
    chunk->counts.size = chunk->unlabelled.size = 0;
    if (!chunk->text.size && !chunk->records)
        return PERCEP_OK;
    TRY(need_memory(chunk->values || NEW(chunk->values, schema->categories + 2), error));
    for (size_t j = 0; j < schema->categories + 2; j++)
        dictionary_clear(&chunk->values[j]);
    chunk->block.type = PERCEP_FLOAT64;
    chunk->block.columns = source->table.sparse ? 0 : schema->numbers;
    if (!parser->format->binary)
        TRY(check_utf8(source, (struct span){chunk->text.bytes, chunk->text.size},
                       chunk->first_line, error));
    TRY(parser->format->parse(source, chunk, error));
    TRY(need_memory(!block_failed(&chunk->block), error));
    for (size_t j = 0;
         chunk->block.columns && markers_exist(source->request) && j < source->table.names.size;
         j++)
        if (source->binding.columns[j].role == ROLE_NUMBER)
            chunk_count(
                source, chunk, j, COUNT_MISSING,
                markers_blank(source->request, &chunk->block, source->binding.columns[j].place));
    /* A model's levels are fixed, so they need not wait their turn. */
    for (size_t j = 0; request_fixes_levels(source->request) && j < schema->categories; j++)
        TRY(recode(parser, chunk, j, error));
    return chunk->block.rows ? run->steps->work(run->steps->context, worker, chunk, error)
                             : PERCEP_OK;
}

static percep_status add_counts(const struct source *source, const struct chunk *chunk,
                                struct read_summary *summary, percep_error *error) {
    const size_t *counts = (const size_t *)chunk->counts.bytes;
    summary->marks_in_categories |= chunk->marks_in_categories;
    for (size_t i = 0; i < chunk->counts.size / sizeof *counts; i++)
        if (counts[i])
            TRY(need_memory(dictionary_add(&summary->counts[i % CELL_COUNTS],
                                           dictionary_span(&source->table.names, i / CELL_COUNTS),
                                           counts[i]) != NONE,
                            error));
    return need_memory(!chunk->counts.failed, error);
}

static percep_status commit(void *context, size_t worker, size_t piece, percep_error *error) {
    struct run *run = context;
    struct parser *parser = run->parser;
    const struct source *source = &parser->source;
    struct chunk *chunk = &run->chunks[worker];
    percep_data *data = parser->data;
    for (size_t i = 0; i < chunk->unlabelled.size / sizeof(size_t); i++)
        BUFFER_PUSH(&data->read_summary->unlabelled, size_t,
                    data->rows + ((const size_t *)chunk->unlabelled.bytes)[i]);
    TRY(need_memory(!data->read_summary->unlabelled.failed, error));
    if (!chunk->block.rows)
        return PERCEP_OK;
    if (parser->outside_labels)
        TRY(labels_attach(source->request, parser->outside_labels, data->rows, chunk, error));
    for (size_t j = request_fixes_levels(source->request) ? data->schema.categories : 0;
         j < data->schema.categories + 2; j++)
        TRY(recode(parser, chunk, j, error));
    block_label_by_first_target(&chunk->block);
    TRY(need_memory(!block_failed(&chunk->block), error));
    TRY(add_counts(source, chunk, data->read_summary, error));
    if (data->schema.classes.size > MOST_CLASSES)
        TRY(labels_check(source, &data->schema.classes, false, error));
    chunk->block.first_row = data->rows;
    data->rows += chunk->block.rows;
    /* A rank sees too few of the rows to tell. */
    if (parser->format->delimited && !run->shared)
        totals_watch(&run->totals, source, parser->spellings, chunk);
    return run->steps->commit(run->steps->context, worker, chunk, error);
}

percep_status parse_file(struct parser *parser, const struct chunk_steps *steps,
                         percep_error *error) {
    struct source *source = &parser->source;
    const struct request *request = source->request;
    const percep_team *communicator = &request->options->communicator;
    const struct input *input = &source->input;
    struct run run = {.parser = parser, .steps = steps};
    source->chunk_bytes = steps->most_bytes ? MIN(steps->most_bytes, CHUNK_BYTES) : CHUNK_BYTES;
    run.shared = communicator_present(communicator) && !ranks_share_files(request);
    /* Small turns give each rank its share of every class, even of a small, sorted file. */
    if (run.shared)
        source->chunk_bytes =
            MIN(MAX(input->file_size / communicator->size / CHUNKS_A_MEMBER, LEAST_CHUNK_BYTES),
                CHUNK_BYTES);
    bool sized = input->file_size && !input->zipped;
    run.pipeline = (struct pipeline){
        .context = &run,
        .workers = (source->eager && !input->regular) || input->stalled ? 1 : steps->workers,
        .pieces = SIZE_MAX,
        .take = take,
        .work = work,
        .commit = commit,
        .listener = &request->options->listener,
        .stage = "reading",
        .from = (double)request->file / (double)request->files,
        .to = sized ? (double)(request->file + 1) / (double)request->files : 0,
        .expected_pieces = input->file_size / source->chunk_bytes + 1};
    const bool ready = NEW(parser->category_columns, request->schema->categories) &&
                       NEW(run.chunks, steps->workers);
    for (size_t j = 0; ready && j < source->table.names.size; j++)
        if (source->binding.columns[j].role == ROLE_CATEGORY)
            parser->category_columns[source->binding.columns[j].place] = j;

    percep_status status = ready ? pipeline_run(&run.pipeline, error) : fail_memory(error);
    for (size_t i = 0; ready && i < steps->workers; i++) {
        parser->wordy_column = MAX(parser->wordy_column, run.chunks[i].wordy_column);
        chunk_free(&run.chunks[i], request->schema);
    }
    free(run.chunks);
    free(parser->category_columns);
    TRY(status);
    return totals_refuse(&run.totals, source, error);
}
