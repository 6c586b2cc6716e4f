#include "encode/feed.h"

#include "encode/features.h"

size_t feed_row_bytes(const struct encoder *encoder, const percep_data *data) {
    enum { BYTES_PER_CHARACTER = 24 };
    size_t real_size = encoder->kernels->real_size, raw = data_row_bytes(data);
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

percep_status feed_open(struct feed *feed, const struct encoder *encoder, const percep_data *data,
                        size_t workers, percep_error *error) {
    const percep_schema *schema = &encoder->schema;
    *feed = (struct feed){.encoder = encoder, .data = data, .workers = workers};
    TRY(check_inputs(schema, &data->schema, error));
    TRY(need_memory(NEW(feed->pads, workers), error));
    if (schema->categories)
        TRY(need_memory(NEW(feed->level_slots, schema->categories), error));
    for (size_t j = 0; j < schema->categories; j++) {
        const struct dictionary *levels = &data->schema.levels[j];
        TRY(need_memory(NEW(feed->level_slots[j], levels->size - CODE_UNSEEN), error));
        feed->level_slots[j][0] = feed->level_slots[j][CODE_MISSING - CODE_UNSEEN] = -1;
        for (size_t code = 0; code < levels->size; code++) {
            size_t level = dictionary_find(&schema->levels[j], dictionary_span(levels, code));
            feed->level_slots[j][code - CODE_UNSEEN] =
                level == NONE ? -1 : (int32_t)(encoder->level_starts[j] + level);
        }
    }
    return PERCEP_OK;
}

static bool open_tile(const struct encoder *encoder, size_t rows, struct pad *pad) {
    if (rows > pad->dense_rows) {
        free(pad->tile.dense);
        pad->dense_rows = rows + rows / 8;
        pad->tile.dense = allocate(pad->dense_rows, encoder->width * encoder->kernels->real_size);
    }
    pad->tile.rows = 0;
    pad->tile.width = encoder->width;
    pad->starts.size = pad->entries.slots.size = pad->entries.values.size = 0;
    if (encoder->slots &&
        (pad->tile.starts = buffer_extend(&pad->starts, (rows + 1) * sizeof(size_t))))
        pad->tile.starts[0] = 0;
    return pad->tile.dense && !pad->starts.failed;
}

/* This and the functions that encode write after the tile's present rows. */
static void scale_into(const struct encoder *encoder, const struct dense_rows *source,
                       const size_t *index, size_t skipped, size_t count, const struct tile *tile) {
    const size_t offset = (tile->rows + skipped) * encoder->width * encoder->kernels->real_size;
    struct tile rest = {
        .rows = count, .width = encoder->width, .dense = (char *)tile->dense + offset};
    encoder->kernels->scale_rows(source, index, &encoder->scaling, &rest);
}

static bool encode_dense(const struct encoder *encoder, const struct rows *rows, struct pad *pad) {
    struct rows some = {0};
    for (size_t done = 0; encoder->columns && done < rows->count; done += some.count) {
        struct dense_rows source;
        some = rows_after(*rows, done);
        if (!spread_dense(&pad->spread, encoder, &some, &source))
            return false;
        scale_into(encoder, &source, some.index, done, some.count, &pad->tile);
    }
    return true;
}

static inline __attribute__((always_inline)) void
encode_levels(const struct feed *feed, const int32_t *codes, size_t real_size, struct pad *pad) {
    const size_t columns = feed->encoder->schema.categories;
    struct entries *entries = &pad->entries;
    if (!buffer_reserve(&entries->slots, columns * sizeof(uint32_t)) ||
        !buffer_reserve(&entries->values, columns * real_size))
        return;
    int32_t *restrict slots = (int32_t *)(entries->slots.bytes + entries->slots.size);
    void *values = entries->values.bytes + entries->values.size;
    int32_t *const *level_slots = feed->level_slots;
    size_t count = 0;
    for (size_t j = 0; j < columns; j++) {
        slots[count] = level_slots[j][codes[j] - CODE_UNSEEN];
        real_set(values, real_size, j, 1);
        count += slots[count] >= 0;
    }
    for (size_t j = 0; count < columns && j < columns; j++)
        pad->unseen_levels +=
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

static void encode_text(const struct feed *feed, const struct block *block, size_t row,
                        struct pad *pad) {
    if (feed->known_ends) {
        append_entries(&pad->entries, &feed->known_text, feed->known_ends[2 * row],
                       feed->known_ends[2 * row + 1], feed->encoder->kernels->real_size);
        return;
    }
    const char *text = block_strings(block, row);
    size_t known = 0;
    for (size_t column = 0; column < feed->encoder->schema.texts;
         column++, text += strlen(text) + 1)
        known += text_encode(feed->encoder, &pad->text, column, span_of(text), &pad->entries);
    pad->blank_texts += !known;
}

/* Numbers have slots only if they came from sparse rows, which hold nothing else. */
static bool encode_numbers(const struct encoder *encoder, const struct rows *rows,
                           struct pad *pad) {
    if (!numbers_encode(encoder, rows, &pad->entries, pad->tile.starts + pad->tile.rows,
                        &pad->unscaled, &pad->spread))
        return false;
    if (!pad->spread.rows.rows)
        return encode_dense(encoder, rows, pad);
    scale_into(encoder, &pad->spread.rows, pad->spread.positions, 0, rows->count, &pad->tile);
    return true;
}

static bool encode_strings(const struct feed *feed, const struct rows *rows, bool text_only,
                           struct pad *pad) {
    const struct encoder *encoder = feed->encoder;
    const size_t categories = text_only ? 0 : encoder->schema.categories;
    size_t *starts = pad->tile.starts + pad->tile.rows;
    for (size_t i = 0; i < rows->count; i++) {
        const int32_t *codes =
            categories ? PART(rows->block, PART_CODES, int32_t) + rows->index[i] * categories
                       : NULL;
        if (codes && encoder->double_precision)
            encode_levels(feed, codes, sizeof(double), pad);
        else if (codes)
            encode_levels(feed, codes, sizeof(float), pad);
        if (encoder->schema.texts)
            encode_text(feed, rows->block, rows->index[i], pad);
        starts[i + 1] = pad->entries.slots.size / sizeof(uint32_t);
    }
    return !pad->entries.slots.failed && !pad->entries.values.failed &&
           !text_pad_failed(&pad->text);
}

static bool encode_part(const struct feed *feed, const struct rows *rows, struct pad *pad) {
    const struct encoder *encoder = feed->encoder;
    if (encoder->number_slots)
        return encode_numbers(encoder, rows, pad);
    return encode_dense(encoder, rows, pad) &&
           (!encoder->slots || encode_strings(feed, rows, false, pad));
}

static bool close_tile(const struct encoder *encoder, struct pad *pad) {
    if (!encoder->slots)
        return true;
    bool enough = buffer_reserve(&pad->entries.slots, 0) && buffer_reserve(&pad->entries.values, 0);
    pad->tile.slots = (uint32_t *)pad->entries.slots.bytes;
    pad->tile.values = pad->entries.values.bytes;
    return enough;
}

static size_t count_unseen(const struct encoder *encoder, const struct block *block) {
    size_t unseen = 0;
    for (size_t entry = 0; entry < block_start(block, block->rows); entry++)
        unseen += !features_have_input(encoder, block_index(block, entry));
    return unseen;
}

percep_status feed_encode(const struct feed *feed, size_t worker, const struct rows *rows,
                          percep_error *error) {
    const struct encoder *encoder = feed->encoder;
    struct pad *pad = &feed->pads[worker];
    if (feed->data->schema.indexed && feed->data->lazy.scan) /* Epochs need not pay for this. */
        pad->unseen_indices += count_unseen(encoder, rows->block);
    TRY(need_memory(open_tile(encoder, rows->count, pad), error));
    for (size_t i = 0; i < rows_parts(rows); i++) {
        struct rows part = rows_part(rows, i);
        TRY(need_memory(!part.count || encode_part(feed, &part, pad), error));
        pad->tile.rows += part.count;
    }
    return need_memory(close_tile(encoder, pad), error);
}

struct remembering {
    struct feed *feed;
    size_t *ends;
};

static percep_status encode_text_piece(void *context, size_t worker, const struct rows *rows,
                                       percep_error *error) {
    const struct feed *feed = ((struct remembering *)context)->feed;
    struct pad *pad = &feed->pads[worker];
    return need_memory(
        open_tile(feed->encoder, rows->count, pad) && encode_strings(feed, rows, true, pad), error);
}

static percep_status keep_text_piece(void *context, size_t worker, const struct rows *rows,
                                     percep_error *error) {
    const struct remembering *job = context;
    struct entries *known = &job->feed->known_text;
    const struct pad *pad = &job->feed->pads[worker];
    for (size_t i = 0, base = known->slots.size / sizeof(uint32_t); i < rows->count; i++) {
        job->ends[2 * rows->index[i]] = base + pad->tile.starts[i];
        job->ends[2 * rows->index[i] + 1] = base + pad->tile.starts[i + 1];
    }
    append_entries(known, &pad->entries, 0, pad->tile.starts[rows->count],
                   job->feed->encoder->kernels->real_size);
    return need_memory(!known->slots.failed && !known->values.failed, error);
}

percep_status feed_remember_text(struct feed *feed, const percep_options *options,
                                 percep_error *error) {
    const percep_data *data = feed->data;
    size_t row_bytes = feed_row_bytes(feed->encoder, data);
    if (!feed->encoder->gram_of.size || !data->block.rows ||
        row_bytes * data->rows > memory_limit() / 4)
        return PERCEP_OK;
    struct remembering job = {feed, NULL};
    TRY(need_memory(NEW(job.ends, 2 * data->rows), error));
    struct scan scan = scan_plan(view_of(data), options, "encoding", row_bytes);
    scan.workers = MIN(scan.workers, feed->workers);
    scan.context = &job;
    scan.work = encode_text_piece;
    scan.commit = keep_text_piece;
    percep_status status = scan_run(&scan, error);
    feed->known_ends = job.ends;
    return status;
}

void feed_notify(const struct feed *feed, const percep_listener *listener) {
    size_t indices = 0, levels = 0, texts = 0;
    for (size_t i = 0; i < feed->workers; i++) {
        indices += feed->pads[i].unseen_indices;
        levels += feed->pads[i].unseen_levels;
        texts += feed->pads[i].blank_texts;
    }
    if (indices)
        notify(listener, "ignored %zu value%s with an index unseen in training", indices,
               plural(indices));
    if (levels)
        notify(listener, "ignored %zu category value%s unseen in training", levels, plural(levels));
    if (texts)
        notify(listener, "found no known text feature in %zu row%s", texts, plural(texts));
}

void feed_close(struct feed *feed) {
    for (size_t i = 0; feed->pads && i < feed->workers; i++) {
        struct pad *pad = &feed->pads[i];
        free(pad->tile.dense);
        buffer_free(&pad->starts);
        entries_free(&pad->entries);
        spread_free(&pad->spread);
        buffer_free(&pad->unscaled);
        text_pad_free(&pad->text);
    }
    for (size_t j = 0; feed->level_slots && j < feed->encoder->schema.categories; j++)
        free(feed->level_slots[j]);
    free(feed->level_slots);
    free(feed->pads);
    entries_free(&feed->known_text);
    free(feed->known_ends);
    *feed = (struct feed){0};
}
