/* Cutting a file into chunks, parsing them in parallel, and handing them over in order. */
#include "base/unicode.h"
#include "parallel/communicator.h"
#include "read/reader.h"

enum { LEAST_CHUNK_BYTES = 256, CHUNKS_A_MEMBER = 256 };

struct run {
    struct reader *reader;
    const struct chunk_steps *steps;
    struct pipeline pipeline;
    struct chunk *chunks;
    size_t chunk_bytes;
    bool shared; /* the ranks of the team take chunks in turn */
};

size_t count_lines(const struct reader *reader, struct span text) {
    enum { STRETCH = 240 }; /* so that the count fits the bytes of a vector */
    const char newline = reader->newline;
    size_t lines = 0, at = 0;
    for (; at + STRETCH <= text.size; at += STRETCH) {
        uint8_t some = 0;
        for (size_t i = 0; i < STRETCH; i++)
            some += text.start[at + i] == newline;
        lines += some;
    }
    for (; at < text.size; at++)
        lines += text.start[at] == newline;
    return lines;
}

percep_status locate_error(const struct reader *reader, const struct chunk *chunk, const char *at,
                           percep_error *error) {
    struct span before = span_between(chunk->text.bytes, at);
    if (reader->format && reader->format->binary)
        error_prefix(error, "%s, row %zu", reader->input.name,
                     chunk->first_line + before.size / reader->layout.row_bytes);
    else
        error_prefix(error, "%s, line %zu", reader->input.name,
                     chunk->first_line + count_lines(reader, before));
    return PERCEP_BAD_DATA;
}

percep_status check_utf8(const struct reader *reader, const struct chunk *chunk,
                         percep_error *error) {
    size_t valid = unicode_valid_size((struct span){chunk->text.bytes, chunk->text.size});
    if (valid == chunk->text.size)
        return PERCEP_OK;
    const char *at = chunk->text.bytes + valid;
    if (!*at)
        return fail_at(reader, chunk, at, error,
                       "there is a NUL byte: the file is binary or damaged");
    return fail_at(
        reader, chunk, at, error,
        "byte 0x%02x is not UTF-8; name the file's encoding, as in --encoding windows-1252",
        (unsigned char)*at);
}

/* Reads until the chunk has whole records or the file ends. */
static percep_status fill(struct run *run, struct chunk *chunk, size_t *whole,
                          percep_error *error) {
    struct reader *reader = run->reader;
    struct buffer *text = &chunk->text;
    for (size_t wanted = MAX(run->chunk_bytes, 2 * text->size);;) {
        size_t had = text->size;
        TRY(input_take(&reader->input, wanted - had, text, error));
        chunk->last = text->size == had;
        if (chunk->last) {
            *whole = text->size;
            return PERCEP_OK;
        }
        if (text->size < wanted && !reader->eager)
            continue;
        *whole = reader->format->whole(&reader->layout, (struct span){text->bytes, text->size});
        if (*whole)
            return PERCEP_OK;
        if (text->size > MOST_RECORD_BYTES)
            return fail_at(reader, chunk, text->bytes, error,
                           "the record is longer than the limit of %d MB; is a quote left open?",
                           MOST_RECORD_BYTES >> 20);
        wanted = MIN(MAX(2 * text->size, wanted), MOST_RECORD_BYTES + 1);
    }
}

static percep_status take(void *context, size_t worker, size_t piece, percep_error *error) {
    struct run *run = context;
    struct reader *reader = run->reader;
    struct layout *layout = &reader->layout;
    struct chunk *chunk = &run->chunks[worker];
    struct buffer *text = &chunk->text;
    size_t whole = 0;
    text->size = 0;
    buffer_add(text, reader->carry.bytes, reader->carry.size);
    chunk->first_line = reader->line;
    TRY(fill(run, chunk, &whole, error));
    reader->carry.size = 0;
    buffer_add(&reader->carry, text->bytes + whole, text->size - whole);
    text->size = whole;
    if (reader->format->binary) {
        if (whole > layout->bytes_left || (chunk->last && whole < layout->bytes_left))
            return fail(error, PERCEP_BAD_DATA, "%s is %s than its header says", reader->input.name,
                        whole > layout->bytes_left ? "longer" : "shorter");
        layout->bytes_left -= whole;
        reader->line += whole / layout->row_bytes;
    } else {
        if (whole && !is_line_end(text->bytes[whole - 1]))
            buffer_add(text, "\n", 1);
        reader->line += count_lines(reader, (struct span){text->bytes, whole});
    }
    if (chunk->last)
        run->pipeline.pieces = piece + 1;
    const percep_team *communicator = &reader->options.communicator;
    chunk->skipped = !whole || (run->shared &&
                                (piece + reader->file) % communicator->size != communicator->rank);
    return need_memory(!text->failed && !reader->carry.failed, error);
}

static void recode_part(struct chunk *chunk, enum part part, size_t first, size_t stride) {
    const int32_t *new_codes = (const int32_t *)chunk->codes.bytes;
    int32_t *codes = PART(&chunk->block, part, int32_t);
    for (size_t i = first; i < chunk->block.parts[part].size / sizeof *codes; i += stride)
        codes[i] = new_codes[codes[i]];
}

/* Turns the chunk's own codes of one column into those of the data. */
static percep_status recode(struct reader *reader, struct chunk *chunk, size_t column,
                            percep_error *error) {
    const struct dictionary *values = &chunk->values[column];
    const size_t categories = reader->data->schema.categories;
    struct spelling *spelling = &reader->spellings[column];
    chunk->codes.size = 0;
    int32_t *codes = buffer_extend(&chunk->codes, values->size * sizeof *codes);
    TRY(need_memory(codes, error));
    for (size_t i = 0; i < values->size; i++) {
        struct span text = dictionary_span(values, i);
        if (column < categories && is_missing_mark(text) &&
            (spelling->mode != SPELLING_EXACT || text.size <= 1))
            codes[i] = CODE_MISSING;
        else if (column < categories && reader->model)
            TRY(spelling_find(spelling, text, &codes[i], error));
        else
            TRY(spelling_add(spelling, text, dictionary_count(values, i), &codes[i], error));
    }
    if (column < categories)
        recode_part(chunk, PART_CODES, column, categories);
    else
        recode_part(chunk, column == label_values(reader) ? PART_LABELS : PART_GROUPS, 0, 1);
    return PERCEP_OK;
}

static percep_status work(void *context, size_t worker, size_t piece, percep_error *error) {
    struct run *run = context;
    struct reader *reader = run->reader;
    struct chunk *chunk = &run->chunks[worker];
    const percep_schema *schema = &reader->data->schema;
    block_clear(&chunk->block);
    if (chunk->skipped)
        return PERCEP_OK;
    TRY(need_memory(chunk->values || NEW(chunk->values, schema->categories + 2), error));
    for (size_t j = 0; j < schema->categories + 2; j++)
        dictionary_clear(&chunk->values[j]);
    chunk->block.type = PERCEP_FLOAT64;
    chunk->block.columns = reader->layout.sparse ? 0 : schema->numbers;
    if (!reader->format->binary)
        TRY(check_utf8(reader, chunk, error));
    TRY(reader->format->parse(reader, chunk, error));
    TRY(need_memory(!block_failed(&chunk->block), error));
    /* A model's levels are fixed, so they need not wait their turn. */
    for (size_t j = 0; reader->model && j < schema->categories; j++)
        TRY(recode(reader, chunk, j, error));
    return chunk->block.rows ? run->steps->work(run->steps->context, worker, chunk, error)
                             : PERCEP_OK;
}

static percep_status commit(void *context, size_t worker, size_t piece, percep_error *error) {
    struct run *run = context;
    struct reader *reader = run->reader;
    struct chunk *chunk = &run->chunks[worker];
    percep_data *data = reader->data;
    if (!chunk->block.rows)
        return PERCEP_OK;
    if (reader->outside_labels)
        TRY(attach_outside_labels(reader, chunk, error));
    for (size_t j = reader->model ? data->schema.categories : 0; j < data->schema.categories + 2;
         j++)
        TRY(recode(reader, chunk, j, error));
    if (data->schema.classes.size > MOST_CLASSES)
        TRY(check_labels(reader, &data->schema.classes, false, error));
    chunk->block.first_row = data->rows;
    data->rows += chunk->block.rows;
    /* A rank sees too few of the rows to tell. */
    if (reader->format == &csv_format && !run->shared)
        summary_watch(reader, chunk);
    return run->steps->commit(run->steps->context, worker, chunk, error);
}

static void chunk_free(struct chunk *chunk, size_t columns) {
    for (size_t j = 0; chunk->values && j < columns; j++)
        dictionary_free(&chunk->values[j]);
    free(chunk->values);
    free(chunk->recent);
    block_free(&chunk->block);
    buffer_free(&chunk->text);
    buffer_free(&chunk->room);
    buffer_free(&chunk->cells);
    buffer_free(&chunk->strings);
    buffer_free(&chunk->codes);
}

percep_status reader_run_file(struct reader *reader, const struct chunk_steps *steps,
                              percep_error *error) {
    const percep_team *communicator = &reader->options.communicator;
    const struct input *input = &reader->input;
    struct run run = {.reader = reader, .steps = steps, .chunk_bytes = CHUNK_BYTES};
    run.shared = communicator_present(communicator) && !reader_shares_files(reader);
    /* Small turns give each rank its share of every class, even of a small, sorted file. */
    if (run.shared)
        run.chunk_bytes =
            MIN(MAX(input->file_size / communicator->size / CHUNKS_A_MEMBER, LEAST_CHUNK_BYTES),
                CHUNK_BYTES);
    bool sized = input->file_size && !input->zipped;
    run.pipeline =
        (struct pipeline){.context = &run,
                          .workers = reader->eager && !input->regular ? 1 : steps->workers,
                          .pieces = SIZE_MAX,
                          .take = take,
                          .work = work,
                          .commit = commit,
                          .listener = &reader->options.listener,
                          .stage = "reading",
                          .from = (double)reader->file / (double)reader->files,
                          .to = sized ? (double)(reader->file + 1) / (double)reader->files : 0,
                          .expected_pieces = input->file_size / run.chunk_bytes + 1};
    TRY(need_memory(NEW(run.chunks, steps->workers), error));
    reader->summary_words = reader->summary_line = 0;
    percep_status status = pipeline_run(&run.pipeline, error);
    for (size_t i = 0; i < steps->workers; i++)
        chunk_free(&run.chunks[i], reader->data->schema.categories + 2);
    free(run.chunks);
    TRY(status);
    return summary_refuse(reader, error);
}
