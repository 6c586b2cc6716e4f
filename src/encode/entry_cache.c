#include "encode/entry_cache.h"

#include "platform/system.h"

struct job {
    const struct binding *binding;
    size_t *ends;
    struct piece {
        alignas(LINE_BYTES) struct entries entries;
        struct buffer ends;
    } pieces[MOST_WORKERS];
};

static void append(struct entries *entries, const struct entries *source, size_t start, size_t end,
                   size_t real_size) {
    if (start == end)
        return;
    buffer_add(&entries->slots, source->slots.bytes + start * sizeof(uint32_t),
               (end - start) * sizeof(uint32_t));
    buffer_add(&entries->values, source->values.bytes + start * real_size,
               (end - start) * real_size);
}

static percep_status encode_piece(void *context, size_t worker, const struct rows *rows,
                                  percep_error *error) {
    struct job *job = context;
    const struct binding *binding = job->binding;
    struct piece *piece = &job->pieces[worker];
    piece->ends.size = piece->entries.slots.size = piece->entries.values.size = 0;
    size_t *ends = buffer_extend(&piece->ends, (rows->count + 1) * sizeof *ends), unseen = 0;
    TRY(need_memory(ends, error));
    ends[0] = 0;
    const struct encoded out = {
        .entries = &piece->entries, ends, &unseen, binding_scratch(binding, worker)};
    return need_memory(binding->transformer->transform->apply(binding, rows, &out), error);
}

static percep_status keep_piece(void *context, size_t worker, const struct rows *rows,
                                percep_error *error) {
    const struct job *job = context;
    struct entries *kept = &((struct entry_cache *)job->binding->shared)->entries;
    const size_t *ends = (const size_t *)job->pieces[worker].ends.bytes;
    for (size_t i = 0; i < rows->count; i++) {
        job->ends[2 * rows->index[i]] = entries_count(kept) + ends[i];
        job->ends[2 * rows->index[i] + 1] = entries_count(kept) + ends[i + 1];
    }
    append(kept, &job->pieces[worker].entries, 0, ends[rows->count],
           job->binding->transformer->simd->real_size);
    return need_memory(entries_reserve(kept, 0, 0), error);
}

percep_status entry_cache_fill(struct binding *binding, const percep_options *options,
                               percep_error *error) {
    const percep_data *data = binding->data;
    const size_t row_bytes = data_row_bytes(data) * BYTES_PER_CHARACTER;
    if (!data->block.rows || row_bytes * data->rows > memory_limit() / 4)
        return PERCEP_OK;
    struct job job = {.binding = binding};
    TRY(need_memory(NEW(job.ends, 2 * data->rows), error));
    struct scan scan = scan_plan(view_of(data), options, "encoding", row_bytes);
    scan.workers = MIN(scan.workers, binding->workers);
    scan.context = &job;
    scan.work = encode_piece;
    scan.commit = keep_piece;
    const percep_status status = scan_run(&scan, error);
    ((struct entry_cache *)binding->shared)->ends = job.ends;
    for (size_t worker = 0; worker < scan.workers; worker++) {
        entries_free(&job.pieces[worker].entries);
        buffer_free(&job.pieces[worker].ends);
    }
    return status;
}

bool entry_cache_copy(const struct binding *binding, size_t row, struct entries *entries) {
    const struct entry_cache *cache = binding->shared;
    if (cache->ends)
        append(entries, &cache->entries, cache->ends[2 * row], cache->ends[2 * row + 1],
               binding->transformer->simd->real_size);
    return cache->ends;
}

void entry_cache_free(struct entry_cache *cache) {
    entries_free(&cache->entries);
    free(cache->ends);
}
