#include "encode/batch_encoder.h"

#include "encode/features.h"

size_t batch_encoder_row_bytes(const struct encoder *encoder, const percep_data *data) {
    enum { BYTES_PER_CHARACTER = 24 };
    size_t real_size = encoder->simd->real_size, raw = data_row_bytes(data);
    size_t bytes = encoder->width * real_size + encoder->schema.categories * (real_size + 4);
    if (encoder->schema.texts)
        return bytes + raw * BYTES_PER_CHARACTER;
    return bytes + (encoder->number_slots ? raw : 0) + 1;
}

static percep_status check_inputs(const percep_schema *model, const percep_schema *data,
                                  percep_error *error) {
    if (model->categories != data->categories || model->texts != data->texts)
        return fail(
            error, PERCEP_BAD_DATA,
            "the model needs %zu category and %zu text columns, and the data has %zu and %zu",
            model->categories, model->texts, data->categories, data->texts);
    if (model->numbers != data->numbers && !data->indexed)
        return fail(error, PERCEP_BAD_DATA,
                    "the model needs %zu numeric columns, and the data has %zu", model->numbers,
                    data->numbers);
    return PERCEP_OK;
}

percep_status batch_encoder_open(struct batch_encoder *batch_encoder, const struct encoder *encoder,
                                 const percep_data *data, size_t workers, percep_error *error) {
    const percep_schema *schema = &encoder->schema;
    *batch_encoder = (struct batch_encoder){.encoder = encoder, .data = data, .workers = workers};
    TRY(check_inputs(schema, &data->schema, error));
    TRY(need_memory(NEW(batch_encoder->scratch, workers), error));
    if (schema->categories)
        TRY(need_memory(NEW(batch_encoder->level_slots, schema->categories), error));
    for (size_t j = 0; j < schema->categories; j++) {
        const struct dictionary *levels = &data->schema.levels[j];
        TRY(need_memory(NEW(batch_encoder->level_slots[j], levels->size - CODE_UNSEEN), error));
        batch_encoder->level_slots[j][0] =
            batch_encoder->level_slots[j][CODE_MISSING - CODE_UNSEEN] = -1;
        for (size_t code = 0; code < levels->size; code++) {
            size_t level = dictionary_find(&schema->levels[j], dictionary_span(levels, code));
            batch_encoder->level_slots[j][code - CODE_UNSEEN] =
                level == NONE ? -1 : (int32_t)(encoder->level_starts[j] + level);
        }
    }
    return PERCEP_OK;
}

static bool open_tile(const struct encoder *encoder, size_t rows, struct scratch *scratch) {
    if (rows > scratch->dense_rows) {
        free(scratch->tile.dense);
        scratch->dense_rows = rows + rows / 8;
        scratch->tile.dense =
            allocate(scratch->dense_rows, encoder->width * encoder->simd->real_size);
    }
    scratch->tile.rows = 0;
    scratch->tile.width = encoder->width;
    scratch->starts.size = scratch->entries.slots.size = scratch->entries.values.size = 0;
    if (encoder->slots &&
        (scratch->tile.starts = buffer_extend(&scratch->starts, (rows + 1) * sizeof(size_t))))
        scratch->tile.starts[0] = 0;
    return scratch->tile.dense && !scratch->starts.failed;
}

/* This and the functions that encode write after the tile's present rows. */
static void scale_into(const struct encoder *encoder, const struct dense_rows *source,
                       const size_t *index, size_t skipped, size_t count, const struct tile *tile) {
    const size_t offset = (tile->rows + skipped) * encoder->width * encoder->simd->real_size;
    struct tile rest = {
        .rows = count, .width = encoder->width, .dense = (char *)tile->dense + offset};
    encoder->simd->scale_rows(source, index, &encoder->scaling, &rest);
}

static bool encode_dense(const struct encoder *encoder, const struct rows *rows,
                         struct scratch *scratch) {
    struct rows some = {0};
    for (size_t done = 0; encoder->columns && done < rows->count; done += some.count) {
        struct dense_rows source;
        some = rows_after(*rows, done);
        if (!densify(&scratch->densified, encoder, &some, &source))
            return false;
        scale_into(encoder, &source, some.index, done, some.count, &scratch->tile);
    }
    return true;
}

static inline __attribute__((always_inline)) void
encode_levels(const struct batch_encoder *batch_encoder, const int32_t *codes, size_t real_size,
              struct scratch *scratch) {
    const size_t columns = batch_encoder->encoder->schema.categories;
    struct entries *entries = &scratch->entries;
    if (!buffer_reserve(&entries->slots, columns * sizeof(uint32_t)) ||
        !buffer_reserve(&entries->values, columns * real_size))
        return;
    int32_t *restrict slots = (int32_t *)(entries->slots.bytes + entries->slots.size);
    void *values = entries->values.bytes + entries->values.size;
    int32_t *const *level_slots = batch_encoder->level_slots;
    size_t count = 0;
    for (size_t j = 0; j < columns; j++) {
        slots[count] = level_slots[j][codes[j] - CODE_UNSEEN];
        real_set(values, real_size, j, 1);
        count += slots[count] >= 0;
    }
    for (size_t j = 0; count < columns && j < columns; j++)
        scratch->unseen_levels +=
            level_slots[j][codes[j] - CODE_UNSEEN] < 0 && codes[j] != CODE_MISSING;
    entries->slots.size += count * sizeof *slots;
    entries->values.size += count * real_size;
}

static void append_entries(struct entries *entries, const struct entries *source, size_t start,
                           size_t end, size_t real_size) {
    if (start == end)
        return;
    buffer_add(&entries->slots, source->slots.bytes + start * sizeof(uint32_t),
               (end - start) * sizeof(uint32_t));
    buffer_add(&entries->values, source->values.bytes + start * real_size,
               (end - start) * real_size);
}

static void encode_text(const struct batch_encoder *batch_encoder, const struct block *block,
                        size_t row, struct scratch *scratch) {
    if (batch_encoder->known_ends) {
        append_entries(&scratch->entries, &batch_encoder->known_text,
                       batch_encoder->known_ends[2 * row], batch_encoder->known_ends[2 * row + 1],
                       batch_encoder->encoder->simd->real_size);
        return;
    }
    const char *text = block_strings(block, row);
    size_t known = 0;
    for (size_t column = 0; column < batch_encoder->encoder->schema.texts;
         column++, text += strlen(text) + 1)
        known += text_encode(batch_encoder->encoder, &scratch->text, column, span_of(text),
                             &scratch->entries);
    scratch->blank_texts += !known;
}

/* Numbers have slots only if they came from sparse rows, which hold nothing else. */
static bool encode_numbers(const struct encoder *encoder, const struct rows *rows,
                           struct scratch *scratch) {
    if (!numbers_encode(encoder, rows, &scratch->entries, scratch->tile.starts + scratch->tile.rows,
                        &scratch->unscaled, &scratch->densified))
        return false;
    if (!scratch->densified.rows.rows)
        return encode_dense(encoder, rows, scratch);
    scale_into(encoder, &scratch->densified.rows, scratch->densified.positions, 0, rows->count,
               &scratch->tile);
    return true;
}

static bool encode_strings(const struct batch_encoder *batch_encoder, const struct rows *rows,
                           bool text_only, struct scratch *scratch) {
    const struct encoder *encoder = batch_encoder->encoder;
    const size_t categories = text_only ? 0 : encoder->schema.categories;
    size_t *starts = scratch->tile.starts + scratch->tile.rows;
    for (size_t i = 0; i < rows->count; i++) {
        const int32_t *codes =
            categories ? PART(rows->block, PART_CODES, int32_t) + rows->index[i] * categories
                       : NULL;
        if (codes && encoder->double_precision)
            encode_levels(batch_encoder, codes, sizeof(double), scratch);
        else if (codes)
            encode_levels(batch_encoder, codes, sizeof(float), scratch);
        if (encoder->schema.texts)
            encode_text(batch_encoder, rows->block, rows->index[i], scratch);
        starts[i + 1] = scratch->entries.slots.size / sizeof(uint32_t);
    }
    return !scratch->entries.slots.failed && !scratch->entries.values.failed &&
           !text_scratch_failed(&scratch->text);
}

static bool encode_part(const struct batch_encoder *batch_encoder, const struct rows *rows,
                        struct scratch *scratch) {
    const struct encoder *encoder = batch_encoder->encoder;
    if (encoder->number_slots)
        return encode_numbers(encoder, rows, scratch);
    return encode_dense(encoder, rows, scratch) &&
           (!encoder->slots || encode_strings(batch_encoder, rows, false, scratch));
}

static bool close_tile(const struct encoder *encoder, struct scratch *scratch) {
    if (!encoder->slots)
        return true;
    bool enough =
        buffer_reserve(&scratch->entries.slots, 0) && buffer_reserve(&scratch->entries.values, 0);
    scratch->tile.slots = (uint32_t *)scratch->entries.slots.bytes;
    scratch->tile.values = scratch->entries.values.bytes;
    return enough;
}

static size_t count_unseen(const struct encoder *encoder, const struct block *block) {
    size_t unseen = 0;
    for (size_t entry = 0; entry < block_start(block, block->rows); entry++)
        unseen += !features_have_input(encoder, block_index(block, entry));
    return unseen;
}

percep_status batch_encoder_encode(const struct batch_encoder *batch_encoder, size_t worker,
                                   const struct rows *rows, percep_error *error) {
    const struct encoder *encoder = batch_encoder->encoder;
    struct scratch *scratch = &batch_encoder->scratch[worker];
    if (batch_encoder->data->schema.indexed &&
        batch_encoder->data->lazy.scan) /* Epochs need not pay for this. */
        scratch->unseen_indices += count_unseen(encoder, rows->block);
    TRY(need_memory(open_tile(encoder, rows->count, scratch), error));
    for (size_t i = 0; i < rows_parts(rows); i++) {
        struct rows part = rows_part(rows, i);
        TRY(need_memory(!part.count || encode_part(batch_encoder, &part, scratch), error));
        scratch->tile.rows += part.count;
    }
    return need_memory(close_tile(encoder, scratch), error);
}

struct remembering {
    struct batch_encoder *batch_encoder;
    size_t *ends;
};

static percep_status encode_text_piece(void *context, size_t worker, const struct rows *rows,
                                       percep_error *error) {
    const struct batch_encoder *batch_encoder = ((struct remembering *)context)->batch_encoder;
    struct scratch *scratch = &batch_encoder->scratch[worker];
    return need_memory(open_tile(batch_encoder->encoder, rows->count, scratch) &&
                           encode_strings(batch_encoder, rows, true, scratch),
                       error);
}

static percep_status keep_text_piece(void *context, size_t worker, const struct rows *rows,
                                     percep_error *error) {
    const struct remembering *job = context;
    struct entries *known = &job->batch_encoder->known_text;
    const struct scratch *scratch = &job->batch_encoder->scratch[worker];
    for (size_t i = 0, base = known->slots.size / sizeof(uint32_t); i < rows->count; i++) {
        job->ends[2 * rows->index[i]] = base + scratch->tile.starts[i];
        job->ends[2 * rows->index[i] + 1] = base + scratch->tile.starts[i + 1];
    }
    append_entries(known, &scratch->entries, 0, scratch->tile.starts[rows->count],
                   job->batch_encoder->encoder->simd->real_size);
    return need_memory(!known->slots.failed && !known->values.failed, error);
}

percep_status batch_encoder_remember_text(struct batch_encoder *batch_encoder,
                                          const percep_options *options, percep_error *error) {
    const percep_data *data = batch_encoder->data;
    size_t row_bytes = batch_encoder_row_bytes(batch_encoder->encoder, data);
    if (!batch_encoder->encoder->ngram_of.size || !data->block.rows ||
        row_bytes * data->rows > memory_limit() / 4)
        return PERCEP_OK;
    struct remembering job = {batch_encoder, NULL};
    TRY(need_memory(NEW(job.ends, 2 * data->rows), error));
    struct scan scan = scan_plan(view_of(data), options, "encoding", row_bytes);
    scan.workers = MIN(scan.workers, batch_encoder->workers);
    scan.context = &job;
    scan.work = encode_text_piece;
    scan.commit = keep_text_piece;
    percep_status status = scan_run(&scan, error);
    batch_encoder->known_ends = job.ends;
    return status;
}

void batch_encoder_notify(const struct batch_encoder *batch_encoder,
                          const percep_listener *listener) {
    size_t indices = 0, levels = 0, texts = 0;
    for (size_t i = 0; i < batch_encoder->workers; i++) {
        indices += batch_encoder->scratch[i].unseen_indices;
        levels += batch_encoder->scratch[i].unseen_levels;
        texts += batch_encoder->scratch[i].blank_texts;
    }
    if (indices)
        notify(listener, "ignored %zu value%s with an index unseen in training", indices,
               plural(indices));
    if (levels)
        notify(listener, "ignored %zu category value%s unseen in training", levels, plural(levels));
    if (texts)
        notify(listener, "found no known text feature in %zu row%s", texts, plural(texts));
}

void batch_encoder_close(struct batch_encoder *batch_encoder) {
    for (size_t i = 0; batch_encoder->scratch && i < batch_encoder->workers; i++) {
        struct scratch *scratch = &batch_encoder->scratch[i];
        free(scratch->tile.dense);
        buffer_free(&scratch->starts);
        entries_free(&scratch->entries);
        densified_free(&scratch->densified);
        buffer_free(&scratch->unscaled);
        text_scratch_free(&scratch->text);
    }
    for (size_t j = 0; batch_encoder->level_slots && j < batch_encoder->encoder->schema.categories;
         j++)
        free(batch_encoder->level_slots[j]);
    free(batch_encoder->level_slots);
    free(batch_encoder->scratch);
    entries_free(&batch_encoder->known_text);
    free(batch_encoder->known_ends);
    *batch_encoder = (struct batch_encoder){0};
}
