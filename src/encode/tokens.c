/* The transform of sequences: it keeps the features that their tokens had in training. */
#include "data/targets.h"
#include "encode/entry_cache.h"
#include "encode/token_features.h"

#include <math.h>

enum { ARRAY_KEYS, ARRAY_SCALES };
enum {
    MOST_COUNTED = 1 << 22, /* past this, the rarest are forgotten */
    MOST_KEPT = 1 << 21,
    MOST_WEIGHTS = 1 << 25,
};

struct vocabulary {
    struct transformer base;
    struct keymap slot_of;
};

struct tally {
    uint32_t key, tokens;
    float largest; /* of the sizes of its values */
};

struct census {
    struct keymap numbers;
    struct buffer tallies;
    struct token_encoder encoder;
    struct entries entries;
    size_t columns, tokens;
};

/* Numbers the features afresh, with those that occur about equally often together, commonest first,
 * so that the weights in use share pages of memory. TOKEN_END stays first. */
static bool keep_commonest(struct census *census, size_t most) {
    const struct tally *tallies = (const struct tally *)census->tallies.bytes;
    const size_t count = census->tallies.size / sizeof *tallies;
    struct buffer kept = {};
    buffer_add(&kept, tallies, sizeof *tallies);
    for (uint32_t least = 1U << 16, bound = UINT32_MAX; least; bound = least - 1, least /= 2)
        for (size_t i = 1; i < count && kept.size < most * sizeof *tallies; i++)
            if (tallies[i].tokens >= least && tallies[i].tokens <= bound &&
                tallies[i].tokens > (tallies[i].key & KEY_NEEDS_REPEAT))
                buffer_add(&kept, &tallies[i], sizeof *tallies);
    buffer_free(&census->tallies);
    census->tallies = kept;
    keymap_free(&census->numbers);
    token_encoder_free(&census->encoder);
    return !kept.failed;
}

static bool count_sequence(struct census *census, const char *text) {
    struct entries *entries = &census->entries;
    entries->slots.size = entries->values.size = 0;
    if (!token_encoder_add(&census->encoder, text, census->columns, entries))
        return false;
    for (size_t i = census->tallies.size / sizeof(struct tally); i < census->numbers.size; i++)
        buffer_add(&census->tallies, &(struct tally){keymap_keys(&census->numbers)[i], 0, 1},
                   sizeof(struct tally));
    for (size_t i = 0; !census->tallies.failed && i < entries_count(entries); i++) {
        const uint32_t slot = ((uint32_t *)entries->slots.bytes)[i];
        struct tally *tally = (struct tally *)census->tallies.bytes + slot;
        tally->tokens += tally->tokens < UINT32_MAX;
        tally->largest = MAX(tally->largest, fabsf(((float *)entries->values.bytes)[i]));
        census->tokens += slot == TOKEN_END;
    }
    return !census->tallies.failed;
}

static percep_status count_piece(void *context, size_t worker, const struct rows *rows,
                                 percep_error *error) {
    struct census *census = context;
    for (size_t i = 0; i < rows->count; i++) {
        TRY(need_memory(count_sequence(census, block_strings(rows->block, rows->index[i])), error));
        if (census->numbers.size < MOST_COUNTED)
            continue;
        TRY(need_memory(keep_commonest(census, MOST_KEPT), error));
        const struct tally *tallies = (const struct tally *)census->tallies.bytes;
        for (size_t k = 0; k < census->tallies.size / sizeof *tallies; k++)
            TRY(need_memory(keymap_add(&census->numbers, tallies[k].key) != NONE, error));
    }
    return PERCEP_OK;
}

static percep_status take_census(struct transformer *base, const struct fitting *fitting,
                                 struct census *census, percep_error *error) {
    TRY(need_memory(keymap_add(&census->numbers, 0) == TOKEN_END && count_sequence(census, "\t"),
                    error));
    struct scan scan = scan_plan(fitting->view, fitting->settings, "profiling", 0);
    scan.context = census;
    scan.commit = count_piece;
    scan.workers = 1;
    TRY(scan_run(&scan, error));
    const size_t stride = round_up(fitting->outputs, LINE_BYTES / sizeof(float));
    const size_t most = MIN(MOST_KEPT, MOST_WEIGHTS / stride);
    TRY(need_memory(keep_commonest(census, most), error));
    const struct tally *tallies = (const struct tally *)census->tallies.bytes;
    const size_t count = census->tallies.size / sizeof *tallies;
    size_t features = 0;
    bool scaled = false;
    for (size_t i = 0; i < count; i++) {
        features += tallies[i].tokens;
        scaled |= tallies[i].largest > 1 && !base->slots;
    }
    /* One large value, such as a word's length, would otherwise drown the steps of the rest. */
    scaled |= base->arrays[ARRAY_SCALES].size > 0;
    const struct keymap *known = &((const struct vocabulary *)base)->slot_of;
    for (size_t i = 0; i < count && ARRAY_SIZE(base, ARRAY_KEYS, uint32_t) < most; i++) {
        if (keymap_find(known, tallies[i].key) != NONE)
            continue;
        BUFFER_PUSH(&base->arrays[ARRAY_KEYS], uint32_t, tallies[i].key);
        if (scaled)
            BUFFER_PUSH(&base->arrays[ARRAY_SCALES], float, 1 / tallies[i].largest);
    }
    fitting->facts->mean_squared_norm += (double)features / (double)census->tokens;
    return PERCEP_OK;
}

static percep_status fit(struct transformer *base, const struct fitting *fitting,
                         percep_error *error) {
    if (fitting->schema->target != TARGET_SEQUENCE)
        return PERCEP_OK;
    struct census census = {.columns = fitting->schema->texts};
    census.encoder = (struct token_encoder){
        .known = &census.numbers, .growing = &census.numbers, .real_size = sizeof(float)};
    percep_status status = take_census(base, fitting, &census, error);
    keymap_free(&census.numbers);
    buffer_free(&census.tallies);
    token_encoder_free(&census.encoder);
    entries_free(&census.entries);
    return status;
}

static percep_status prepare(struct transformer *base, percep_error *error) {
    struct keymap *map = &((struct vocabulary *)base)->slot_of;
    const uint32_t *keys = ARRAY(base, ARRAY_KEYS, uint32_t);
    const size_t scales = ARRAY_SIZE(base, ARRAY_SCALES, float);
    base->slots = ARRAY_SIZE(base, ARRAY_KEYS, uint32_t);
    /* A tagger has no other features, so that these slots are the layer's. */
    TRY(need_consistent(base->schema->target == TARGET_SEQUENCE
                            ? base->slots && !keys[TOKEN_END] && base->schema->texts &&
                                  !base->first_slot && !base->first_column &&
                                  (!scales || scales == base->slots)
                            : !base->slots,
                        error));
    keymap_free(map);
    return need_memory(keymap_add_all(map, keys, base->slots), error);
}

static bool apply(const struct binding *binding, const struct rows *rows,
                  const struct encoded *out) {
    const struct transformer *base = binding->transformer;
    struct token_encoder *encoder = out->scratch;
    encoder->known = &((const struct vocabulary *)base)->slot_of;
    encoder->scales = ARRAY(base, ARRAY_SCALES, float);
    encoder->real_size = base->simd->real_size;
    for (size_t i = 0; i < rows->count; out->ends[++i] = entries_count(out->entries))
        if (!entry_cache_copy(binding, rows->index[i], out->entries) &&
            !token_encoder_add(encoder, block_strings(rows->block, rows->index[i]),
                               base->schema->texts, out->entries))
            return false;
    return entries_reserve(out->entries, 0, 0);
}

/* Its features have no names. */
static void list(const struct transformer *base, bool every_index, struct buffer *features) {
}

static void unbind(struct binding *binding) {
    for (size_t worker = 0; worker < binding->workers; worker++)
        token_encoder_free(binding_scratch(binding, worker));
    entry_cache_free(binding->shared);
}

static void release(struct transformer *base) {
    keymap_free(&((struct vocabulary *)base)->slot_of);
}

const struct transform tokens_transform = {
    .arrays = {[ARRAY_KEYS] = {"tokens.keys", "U32"}, [ARRAY_SCALES] = {"tokens.scales", "F32"}},
    .size = sizeof(struct vocabulary),
    .shared_size = sizeof(struct entry_cache),
    .scratch_size = sizeof(struct token_encoder),
    .fit = fit,
    .grow = fit,
    .prepare = prepare,
    .apply = apply,
    .list = list,
    .cache = entry_cache_fill,
    .unbind = unbind,
    .release = release};
