#include "encode/text.h"

#include "base/keymap.h"
#include "encode/vocabulary.h"

#include <math.h>

struct vectorizer {
    struct transformer base;
    struct keymap ngram_of;
};

struct scratch {
    struct text_scratch text;
    struct entries piece; /* these two: for filling the cache */
    struct buffer ends;
};

/* The encoded text of every row in memory, if it has been worth keeping. */
struct cache {
    struct entries entries;
    size_t *ends; /* where each row starts and ends */
};

static percep_status fit(struct transformer *base, const struct fitting *fitting,
                         percep_error *error) {
    return fit_vocabulary(base, &((struct vectorizer *)base)->ngram_of, fitting, error);
}

static percep_status prepare(struct transformer *base, percep_error *error) {
    struct keymap *map = &((struct vectorizer *)base)->ngram_of;
    base->slots = ARRAY_SIZE(base, ARRAY_NGRAM_KEYS, uint32_t);
    TRY(need_consistent(base->arrays[ARRAY_NGRAM_KEYS].size ==
                                base->arrays[ARRAY_NGRAM_WEIGHTS].size &&
                            (base->schema->texts || !base->slots),
                        error));
    keymap_free(map);
    return need_memory(keymap_add_all(map, ARRAY(base, ARRAY_NGRAM_KEYS, uint32_t), base->slots),
                       error);
}

static void release(struct transformer *base) {
    keymap_free(&((struct vectorizer *)base)->ngram_of);
}

static void list(const struct transformer *base, bool every_index, struct buffer *features) {
    for (size_t i = 0; i < base->slots; i++)
        feature_add(features, (struct feature){ROLE_TEXT, .place = base->first_slot + i, .scale = 1,
                                               .used = true, .position = NONE});
}

static size_t encode(const struct vectorizer *vectorizer, struct text_scratch *scratch,
                     size_t column, struct span text, struct entries *entries) {
    const uint32_t *keys = ARRAY(&vectorizer->base, ARRAY_NGRAM_KEYS, uint32_t);
    const float *idf = ARRAY(&vectorizer->base, ARRAY_NGRAM_WEIGHTS, float);
    scratch->keys.size = scratch->found.size = 0;
    text_ngrams(scratch, column, text);
    uint32_t *found = buffer_extend(&scratch->found, scratch->keys.size);
    if (!scratch->counts && !NEW(scratch->counts, vectorizer->ngram_of.size))
        scratch->found.failed = true;
    if (text_scratch_failed(scratch))
        return 0;

    size_t count = 0;
    for (size_t i = 0; i < scratch->keys.size / sizeof(uint32_t); i++) {
        size_t ngram = keymap_find(&vectorizer->ngram_of, ((uint32_t *)scratch->keys.bytes)[i]);
        if (ngram != NONE) {
            found[count] = (uint32_t)ngram;
            count += !scratch->counts[ngram]++;
        }
    }
    /* A repeat counts by the square root, which every machine rounds alike. */
    double norms[NGRAM_KINDS] = {0};
    for (size_t i = 0; i < count; i++)
        norms[keys[found[i]] & 1] +=
            (double)scratch->counts[found[i]] * idf[found[i]] * idf[found[i]];
    for (size_t kind = 0; kind < NGRAM_KINDS; kind++)
        norms[kind] = sqrt(1 / (NGRAM_KINDS * norms[kind]));
    const size_t first = vectorizer->base.first_slot;
    for (size_t i = 0; i < count; i++) {
        uint32_t ngram = found[i];
        entries_add(entries, vectorizer->base.simd->real_size, first + ngram,
                    sqrtf((float)scratch->counts[ngram]) * idf[ngram] * norms[keys[ngram] & 1]);
        scratch->counts[ngram] = 0;
    }
    return count;
}

size_t text_encode(const struct encoder *encoder, struct text_scratch *scratch, size_t column,
                   struct span text, struct entries *entries) {
    return encode((const struct vectorizer *)encoder->transformers[TRANSFORM_text], scratch, column,
                  text, entries);
}

const struct buffer *text_words(const struct encoder *encoder) {
    return &encoder->transformers[TRANSFORM_text]->arrays[ARRAY_WORDS];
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

static bool apply(const struct binding *binding, const struct rows *rows,
                  const struct encoded *out) {
    const struct transformer *base = binding->transformer;
    const struct cache *cache = binding->shared;
    struct scratch *scratch = out->scratch;
    for (size_t i = 0; i < rows->count; out->ends[++i] = entries_count(out->entries)) {
        const size_t row = rows->index[i];
        const char *text = block_strings(rows->block, row);
        if (cache->ends)
            append_entries(out->entries, &cache->entries, cache->ends[2 * row],
                           cache->ends[2 * row + 1], base->simd->real_size);
        for (size_t column = 0; !cache->ends && column < base->schema->texts;
             column++, text += strlen(text) + 1)
            encode((const struct vectorizer *)base, &scratch->text, column, span_of(text),
                   out->entries);
        *out->unseen += entries_count(out->entries) == out->ends[i];
    }
    return !text_scratch_failed(&scratch->text) && entries_reserve(out->entries, 0, 0);
}

struct caching {
    const struct binding *binding;
    size_t *ends;
};

static percep_status encode_piece(void *context, size_t worker, const struct rows *rows,
                                  percep_error *error) {
    const struct binding *binding = ((struct caching *)context)->binding;
    struct scratch *scratch = binding_scratch(binding, worker);
    scratch->ends.size = scratch->piece.slots.size = scratch->piece.values.size = 0;
    size_t *ends = buffer_extend(&scratch->ends, (rows->count + 1) * sizeof *ends), unseen = 0;
    TRY(need_memory(ends, error));
    ends[0] = 0;
    return need_memory(
        apply(binding, rows, &(struct encoded){.entries = &scratch->piece, ends, &unseen, scratch}),
        error);
}

static percep_status keep_piece(void *context, size_t worker, const struct rows *rows,
                                percep_error *error) {
    const struct caching *job = context;
    struct entries *kept = &((struct cache *)job->binding->shared)->entries;
    const struct scratch *scratch = binding_scratch(job->binding, worker);
    const size_t *ends = (const size_t *)scratch->ends.bytes;
    for (size_t i = 0; i < rows->count; i++) {
        job->ends[2 * rows->index[i]] = entries_count(kept) + ends[i];
        job->ends[2 * rows->index[i] + 1] = entries_count(kept) + ends[i + 1];
    }
    append_entries(kept, &scratch->piece, 0, ends[rows->count],
                   job->binding->transformer->simd->real_size);
    return need_memory(entries_reserve(kept, 0, 0), error);
}

/* Spends memory, if there is enough, to spare later epochs the work. */
static percep_status fill_cache(struct binding *binding, const percep_options *options,
                                percep_error *error) {
    const percep_data *data = binding->data;
    const size_t row_bytes = data_row_bytes(data) * BYTES_PER_CHARACTER;
    if (!data->block.rows || row_bytes * data->rows > memory_limit() / 4)
        return PERCEP_OK;
    struct caching job = {binding, NULL};
    TRY(need_memory(NEW(job.ends, 2 * data->rows), error));
    struct scan scan = scan_plan(view_of(data), options, "encoding", row_bytes);
    scan.workers = MIN(scan.workers, binding->workers);
    scan.context = &job;
    scan.work = encode_piece;
    scan.commit = keep_piece;
    percep_status status = scan_run(&scan, error);
    ((struct cache *)binding->shared)->ends = job.ends;
    return status;
}

static void unbind(struct binding *binding) {
    struct cache *cache = binding->shared;
    for (size_t worker = 0; worker < binding->workers; worker++) {
        struct scratch *scratch = binding_scratch(binding, worker);
        text_scratch_free(&scratch->text);
        entries_free(&scratch->piece);
        buffer_free(&scratch->ends);
    }
    entries_free(&cache->entries);
    free(cache->ends);
}

const struct transform text_transform = {.arrays = {[ARRAY_NGRAM_KEYS] = {"text.keys", "U32"},
                                                    [ARRAY_NGRAM_WEIGHTS] = {"text.rarity", "F32"},
                                                    [ARRAY_WORDS] = {"text.words", "U8"}},
                                         .size = sizeof(struct vectorizer),
                                         .shared_size = sizeof(struct cache),
                                         .scratch_size = sizeof(struct scratch),
                                         .fit = fit,
                                         .grow = fit,
                                         .prepare = prepare,
                                         .apply = apply,
                                         .list = list,
                                         .cache = fill_cache,
                                         .unbind = unbind,
                                         .release = release,
                                         .unseen_notice =
                                             "found no known text feature in %zu row%s"};
