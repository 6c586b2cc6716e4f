#include "encode/batch_encoder.h"
#include "encode/crosses.h"

size_t batch_encoder_row_bytes(const struct encoder *encoder, const percep_data *data) {
    size_t real_size = encoder->simd->real_size, raw = data_row_bytes(data), crosses = 0;
    (void)crosses_of(encoder, &crosses);
    size_t bytes =
        encoder->width * real_size + (encoder->schema.categories + crosses) * (real_size + 4);
    if (encoder->schema.texts)
        return bytes + raw * BYTES_PER_CHARACTER;
    return bytes + (encoder->transformers[TRANSFORM_numbers]->slots ? raw : 0) + 1;
}

percep_status batch_encoder_open(struct batch_encoder *batch_encoder, const struct encoder *encoder,
                                 const percep_data *data, size_t workers, percep_error *error) {
    *batch_encoder = (struct batch_encoder){.encoder = encoder, .data = data, .workers = workers};
    TRY(encoder_check_inputs(encoder, data, error));
    TRY(need_memory(NEW(batch_encoder->scratch, workers), error));
    for (size_t t = 0; t < TRANSFORM_COUNT; t++) {
        const struct transformer *transformer = encoder->transformers[t];
        const struct transform *transform = transformer->transform;
        if (!transformer->columns && !transformer->slots)
            continue;
        const size_t shared = round_up(transform->shared_size, LINE_BYTES);
        char *room = allocate(1, shared + workers * round_up(transform->scratch_size, LINE_BYTES));
        TRY(need_memory(room, error));
        batch_encoder->bindings[t] =
            (struct binding){transformer, data, workers, room + shared, room};
        if (transform->bind)
            TRY(transform->bind(&batch_encoder->bindings[t], error));
    }
    return PERCEP_OK;
}

percep_status batch_encoder_cache(struct batch_encoder *batch_encoder,
                                  const percep_options *options, percep_error *error) {
    for (size_t t = 0; t < TRANSFORM_COUNT; t++) {
        struct binding *binding = &batch_encoder->bindings[t];
        if (binding->transformer && binding->transformer->transform->cache)
            TRY(binding->transformer->transform->cache(binding, options, error));
    }
    return PERCEP_OK;
}

static size_t *start_entries(struct entries *entries, struct buffer *room, size_t rows) {
    room->size = entries->slots.size = entries->values.size = 0;
    size_t *ends = buffer_extend(room, (rows + 1) * sizeof *ends);
    if (ends)
        ends[0] = 0;
    return ends;
}

static bool open_tile(const struct encoder *encoder, size_t rows, struct tile_scratch *scratch) {
    if (rows > scratch->dense_rows) {
        free(scratch->tile.dense);
        scratch->dense_rows = rows + rows / 8;
        scratch->tile.dense =
            allocate(scratch->dense_rows, encoder->width * encoder->simd->real_size);
    }
    scratch->tile.rows = 0;
    scratch->tile.width = encoder->width;
    if (encoder->slots)
        scratch->tile.starts = start_entries(&scratch->entries, &scratch->starts, rows);
    return scratch->tile.dense && !scratch->starts.failed;
}

static void move_entries(struct entries *to, size_t place, const struct entries *from, size_t start,
                         size_t end, size_t real_size) {
    memmove(to->slots.bytes + place * sizeof(uint32_t),
            from->slots.bytes + start * sizeof(uint32_t), (end - start) * sizeof(uint32_t));
    memmove(to->values.bytes + place * real_size, from->values.bytes + start * real_size,
            (end - start) * real_size);
}

/* Puts each row's entries in `more` after those that it has in `entries`, from the last row back.
 */
static bool interleave(struct entries *entries, size_t *ends, const struct encoded *more,
                       size_t real_size) {
    const size_t rows = more->dense.rows, *added = more->ends;
    if (!buffer_extend(&entries->slots, more->entries->slots.size) ||
        !buffer_extend(&entries->values, more->entries->values.size))
        return false;
    for (size_t left = rows; left && added[left]; left--) {
        const size_t row = left - 1;
        move_entries(entries, ends[row + 1] + added[row], more->entries, added[row], added[row + 1],
                     real_size);
        move_entries(entries, ends[row] + added[row], entries, ends[row], ends[row + 1], real_size);
        ends[row + 1] += added[row + 1];
    }
    return true;
}

/* Writes after the tile's present rows. */
static bool encode_part(const struct batch_encoder *batch_encoder, size_t worker,
                        const struct rows *rows) {
    const size_t real_size = batch_encoder->encoder->simd->real_size;
    struct tile_scratch *scratch = &batch_encoder->scratch[worker];
    const struct tile *tile = &scratch->tile;
    size_t *ends = tile->starts ? tile->starts + tile->rows : nullptr;
    for (size_t t = 0; t < TRANSFORM_COUNT; t++) {
        const struct binding *binding = &batch_encoder->bindings[t];
        const struct transformer *transformer = binding->transformer;
        if (!transformer)
            continue;
        char *dense = (char *)tile->dense +
                      (tile->rows * tile->width + transformer->first_column) * real_size;
        struct encoded out = {{rows->count, tile->width, .dense = dense},
                              &scratch->entries,
                              ends,
                              &scratch->unseen[t],
                              .scratch = binding_scratch(binding, worker)};
        const bool later = ends && transformer->slots && transformer->first_slot;
        if (later) {
            out.earlier = out.entries;
            out.earlier_ends = out.ends;
            out.entries = &scratch->later_entries;
            out.ends = start_entries(out.entries, &scratch->later_ends, rows->count);
        }
        if ((later && !out.ends) || !transformer->transform->apply(binding, rows, &out) ||
            (later && !interleave(&scratch->entries, ends, &out, real_size)))
            return false;
    }
    return true;
}

percep_status batch_encoder_encode(const struct batch_encoder *batch_encoder, size_t worker,
                                   const struct rows *rows, percep_error *error) {
    struct tile_scratch *scratch = &batch_encoder->scratch[worker];
    for (size_t t = 0; t < TRANSFORM_COUNT; t++) {
        const struct binding *binding = &batch_encoder->bindings[t];
        if (binding->transformer && binding->transformer->transform->check)
            TRY(binding->transformer->transform->check(binding, rows, error));
    }
    TRY(need_memory(open_tile(batch_encoder->encoder, rows->count, scratch), error));
    for (size_t i = 0; i < rows_parts(rows); i++) {
        struct rows part = rows_part(rows, i);
        TRY(need_memory(!part.count || encode_part(batch_encoder, worker, &part), error));
        scratch->tile.rows += part.count;
    }
    TRY(need_memory(!scratch->tile.starts || entries_reserve(&scratch->entries, 0, 0), error));
    scratch->tile.slots = (uint32_t *)scratch->entries.slots.bytes;
    scratch->tile.values = scratch->entries.values.bytes;
    return PERCEP_OK;
}

void batch_encoder_notify(const struct batch_encoder *batch_encoder,
                          const percep_listener *listener) {
    for (size_t t = 0; t < TRANSFORM_COUNT; t++) {
        size_t unseen = 0;
        for (size_t i = 0; i < batch_encoder->workers; i++)
            unseen += batch_encoder->scratch[i].unseen[t];
        if (unseen)
            notify(listener, batch_encoder->bindings[t].transformer->transform->unseen_notice,
                   unseen, plural(unseen));
    }
}

void batch_encoder_close(struct batch_encoder *batch_encoder) {
    for (size_t i = 0; batch_encoder->scratch && i < batch_encoder->workers; i++) {
        struct tile_scratch *scratch = &batch_encoder->scratch[i];
        free(scratch->tile.dense);
        entries_free(&scratch->entries);
        entries_free(&scratch->later_entries);
        buffer_free(&scratch->starts);
        buffer_free(&scratch->later_ends);
    }
    for (size_t t = 0; t < TRANSFORM_COUNT; t++) {
        struct binding *binding = &batch_encoder->bindings[t];
        if (binding->transformer && binding->transformer->transform->unbind)
            binding->transformer->transform->unbind(binding);
        free(binding->shared);
    }
    free(batch_encoder->scratch);
    *batch_encoder = (struct batch_encoder){};
}
