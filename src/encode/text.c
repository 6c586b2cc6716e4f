#include "encode/text.h"

#include "base/keymap.h"
#include "encode/entry_cache.h"
#include "encode/vocabulary.h"

#include <math.h>

struct vectorizer {
    struct transformer base;
    struct keymap ngram_of;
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
    double norms[NGRAM_KINDS] = {};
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

bool ngram_is_of_words(const struct encoder *encoder, size_t ngram) {
    return (ARRAY(encoder->transformers[TRANSFORM_text], ARRAY_NGRAM_KEYS, uint32_t)[ngram] & 1) ==
           NGRAM_OF_WORDS;
}

const struct buffer *text_words(const struct encoder *encoder) {
    return &encoder->transformers[TRANSFORM_text]->arrays[ARRAY_WORDS];
}

static bool apply(const struct binding *binding, const struct rows *rows,
                  const struct encoded *out) {
    const struct transformer *base = binding->transformer;
    for (size_t i = 0; i < rows->count; out->ends[++i] = entries_count(out->entries)) {
        const char *text = block_strings(rows->block, rows->index[i]);
        const bool cached = entry_cache_copy(binding, rows->index[i], out->entries);
        for (size_t column = 0; !cached && column < base->schema->texts;
             column++, text += strlen(text) + 1)
            encode((const struct vectorizer *)base, out->scratch, column, span_of(text),
                   out->entries);
        *out->unseen += entries_count(out->entries) == out->ends[i];
    }
    return !text_scratch_failed(out->scratch) && entries_reserve(out->entries, 0, 0);
}

static void unbind(struct binding *binding) {
    for (size_t worker = 0; worker < binding->workers; worker++)
        text_scratch_free(binding_scratch(binding, worker));
    entry_cache_free(binding->shared);
}

const struct transform text_transform = {.arrays = {[ARRAY_NGRAM_KEYS] = {"text.keys", "U32"},
                                                    [ARRAY_NGRAM_WEIGHTS] = {"text.rarity", "F32"},
                                                    [ARRAY_WORDS] = {"text.words", "U8"}},
                                         .size = sizeof(struct vectorizer),
                                         .shared_size = sizeof(struct entry_cache),
                                         .scratch_size = sizeof(struct text_scratch),
                                         .fit = fit,
                                         .grow = fit,
                                         .prepare = prepare,
                                         .apply = apply,
                                         .list = list,
                                         .cache = entry_cache_fill,
                                         .unbind = unbind,
                                         .release = release,
                                         .unseen_notice =
                                             "found no known text feature in %zu row%s"};
