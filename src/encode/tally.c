#include "encode/tally.h"

#include "parallel/communicator.h"

struct input_sums *tally_of(struct tally *tally, size_t input) {
    const size_t place = keymap_add(&tally->places, (uint32_t)input);
    if (place == tally->sums.size / sizeof(struct input_sums))
        buffer_add(&tally->sums, &(struct input_sums){}, sizeof(struct input_sums));
    return place == NONE || tally->sums.failed ? nullptr : tally_at(tally, place);
}

static inline void add(struct input_sums *sums, struct input_sums more) {
    *sums = (struct input_sums){sums->count + more.count, sums->sizes + more.sizes,
                                sums->squares + more.squares, MAX(sums->largest, more.largest)};
}

static bool has_seen(const struct number_scaler *scaler, size_t input) {
    if (input >= scaler->base.schema->numbers)
        return false;
    const struct buffer *seen = &scaler->base.arrays[ARRAY_SLOT_SEEN];
    const size_t slot =
        scaler->slot_of.size ? keymap_find(&scaler->slot_of, (uint32_t)input) : input;
    return slot != NONE && (!seen->size || seen->bytes[slot]);
}

/* With `usual`, the rows have short indices and the tally a place for each. */
[[gnu::always_inline]] static inline percep_status add_rows_of(struct tally *tally,
                                                               const struct rows *rows,
                                                               percep_type type, bool usual,
                                                               percep_error *error) {
    enum { ENTRIES_AHEAD = 32 };
    const struct block block = *rows->block;
    const uint32_t *indices = PART(&block, PART_INDICES, uint32_t);
    const size_t inputs = tally->inputs, entries = block_start(&block, block.rows);
    struct input_sums *const in_place = tally_at(tally, 0);
    for (size_t i = 0; i < rows->count; i++) {
        const size_t start = block_start(&block, rows->index[i]),
                     end = block_start(&block, rows->index[i] + 1);
        for (size_t entry = start; entry < end; entry++) {
            const size_t input = usual           ? indices[entry]
                                 : block.columns ? entry - start
                                                 : block_index(&block, entry);
            if (input >= inputs)
                return fail(error, PERCEP_BAD_DATA, "a sparse index lies outside the matrix");
            if (usual && entry + ENTRIES_AHEAD < entries)
                __builtin_prefetch(in_place + MIN(indices[entry + ENTRIES_AHEAD], inputs));
            const double size = fabs(value_get(PART(&block, PART_VALUES, void), type, entry));
            if (!usual && tally->known && (!(size > 0) || has_seen(tally->known, input)))
                continue;
            struct input_sums *sums =
                usual || !tally->compact ? in_place + input : tally_of(tally, input);
            TRY(need_memory(sums, error));
            if (size > 0)
                add(sums, (struct input_sums){1, size, size * size, size});
        }
    }
    return PERCEP_OK;
}

static percep_status add_rows(void *context, size_t worker, const struct rows *rows,
                              percep_error *error) {
    struct tally *tally = context;
    const struct block *block = rows->block;
    const bool usual = !tally->compact && !block->columns && !block->long_indices;
    if (usual && block->type == PERCEP_FLOAT32)
        return add_rows_of(tally, rows, PERCEP_FLOAT32, true, error);
    if (usual && block->type == PERCEP_FLOAT64)
        return add_rows_of(tally, rows, PERCEP_FLOAT64, true, error);
    return add_rows_of(tally, rows, block->type, false, error);
}

/* Gives every rank the same places, in the same order. */
static percep_status merge_ranks(struct tally *tally, const percep_team *communicator,
                                 percep_error *error) {
    struct record {
        size_t input;
        struct input_sums sums;
    };
    struct buffer all = {};
    for (size_t place = 0; place < tally->sums.size / sizeof(struct input_sums); place++) {
        const struct record record = {tally->compact ? keymap_keys(&tally->places)[place] : place,
                                      *tally_at(tally, place)};
        if (tally->compact || record.sums.count > 0)
            buffer_add(&all, &record, sizeof record);
        *tally_at(tally, place) = (struct input_sums){};
    }
    if (tally->compact)
        tally_free(tally);
    percep_status status = communicator_gather(communicator, &all, error);
    for (size_t i = 0; status == PERCEP_OK && i < all.size / sizeof(struct record); i++) {
        const struct record *record = (struct record *)all.bytes + i;
        struct input_sums *sums =
            tally->compact ? tally_of(tally, record->input) : tally_at(tally, record->input);
        status = need_memory(sums, error);
        if (sums)
            add(sums, record->sums);
    }
    buffer_free(&all);
    return status;
}

percep_status tally_run(struct tally *tally, const struct fitting *fitting, percep_error *error) {
    const percep_team *communicator = &fitting->settings->communicator;
    const size_t bytes = tally->compact ? 0 : tally->inputs * sizeof(struct input_sums);
    TRY(need_memory(buffer_extend(&tally->sums, bytes), error));
    memset(tally->sums.bytes, 0, bytes);
    struct scan scan = scan_plan(fitting->view, fitting->settings, "profiling", 0);
    scan.workers = 1; /* The sums stay in one core's cache. */
    scan.context = tally;
    scan.commit = add_rows;
    TRY(scan_run(&scan, error));
    return communicator_present(communicator) ? merge_ranks(tally, communicator, error) : PERCEP_OK;
}

void tally_free(struct tally *tally) {
    keymap_free(&tally->places);
    buffer_free(&tally->sums);
}
