#include "encode/text.h"

#include "base/random.h"
#include "base/unicode.h"

#include <math.h>
#include <utf8proc.h>

enum { SHORTEST_GRAM = 2, LONGEST_GRAM = 5 };
enum character_kind { SPACE, WORD_PART, SYMBOL };

static enum character_kind kind_of(int32_t code) {
    if (code < 0x80)
        return code <= ' '                                     ? SPACE
               : is_letter((char)code) || is_digit((char)code) ? WORD_PART
                                                               : SYMBOL;
    utf8proc_category_t category = utf8proc_category(code);
    if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO)
        return WORD_PART;
    return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CC ? SPACE : SYMBOL;
}

static uint64_t hash_on(uint64_t hash, uint64_t more) {
    hash = (hash ^ more) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 29);
}

static void emit(struct buffer *keys, uint64_t hash, uint32_t kind) {
    BUFFER_PUSH(keys, uint32_t, ((uint32_t)(hash >> 32) & ~1U) | kind);
}

/* The hashes of the last 1, 2, ... characters of the current run of non-spaces. */
struct window {
    uint64_t seed, hashes[LONGEST_GRAM];
    size_t length;
};

static void slide(struct window *window, int32_t code, struct buffer *keys) {
    window->length = MIN(window->length + 1, LONGEST_GRAM);
    for (size_t i = LONGEST_GRAM - 1; i > 0; i--)
        window->hashes[i] = hash_on(window->hashes[i - 1], (uint64_t)code);
    window->hashes[0] = hash_on(window->seed, (uint64_t)code);
    /* In Chinese and Japanese one character is already a word. */
    for (size_t size = code >= 0x2e80 ? 1 : SHORTEST_GRAM; size <= window->length; size++)
        emit(keys, window->hashes[size - 1], GRAM_OF_CHARACTERS);
}

static void end_word(struct text_pad *pad, struct span word, uint64_t hash, uint64_t *previous) {
    buffer_add(&pad->words, &word, sizeof word);
    emit(&pad->keys, hash, GRAM_OF_WORDS);
    emit(&pad->keys, hash_on(random_scramble(*previous), hash), GRAM_OF_WORDS);
    *previous = hash;
}

void text_grams(struct text_pad *pad, size_t column, struct span text) {
    pad->normal.size = pad->words.size = 0;
    unicode_normalise(&pad->normal, text, true);
    buffer_add(&pad->normal, " ", 1);
    if (pad->normal.failed || !pad->normal.bytes)
        return;
    struct window window = {.seed = random_scramble(column + 1)};
    uint64_t hash = 0, previous = window.seed;
    const char *word = NULL;
    for (struct span rest = {pad->normal.bytes, pad->normal.size}; rest.size;) {
        const char *here = rest.start;
        int32_t code = (unsigned char)*here;
        if (code < 0x80)
            rest = span_after(rest, 1);
        else
            code = unicode_take(&rest);
        enum character_kind kind = kind_of(code);

        if (word && kind != WORD_PART) {
            end_word(pad, span_between(word, here), hash, &previous);
            word = NULL;
        }
        hash = hash_on(word ? hash : window.seed, (uint64_t)code);
        if (kind == WORD_PART && !word)
            word = here;
        else if (kind == SYMBOL)
            emit(&pad->keys, hash, GRAM_OF_WORDS);

        /* Character n-grams stay within a run of non-spaces, with a space on each side. */
        if (kind != SPACE && !window.length)
            slide(&window, ' ', &pad->keys);
        if (window.length)
            slide(&window, kind == SPACE ? ' ' : code, &pad->keys);
        if (kind == SPACE)
            window.length = 0;
    }
}

size_t text_encode(const struct encoder *encoder, struct text_pad *pad, size_t column,
                   struct span text, struct entries *entries) {
    const uint32_t *keys = ARRAY(encoder, ARRAY_GRAM_KEYS, uint32_t);
    const float *rarity = ARRAY(encoder, ARRAY_GRAM_WEIGHTS, float);
    pad->keys.size = pad->found.size = 0;
    text_grams(pad, column, text);
    uint32_t *found = buffer_extend(&pad->found, pad->keys.size);
    if (!pad->counts && !NEW(pad->counts, encoder->gram_of.size))
        pad->found.failed = true;
    if (text_pad_failed(pad))
        return 0;

    size_t count = 0;
    for (size_t i = 0; i < pad->keys.size / sizeof(uint32_t); i++) {
        size_t gram = keymap_find(&encoder->gram_of, ((uint32_t *)pad->keys.bytes)[i]);
        if (gram != NONE) {
            found[count] = (uint32_t)gram;
            count += !pad->counts[gram]++;
        }
    }
    /* A repeat counts by the square root, which every machine rounds alike. */
    double norms[GRAM_KINDS] = {0};
    for (size_t i = 0; i < count; i++)
        norms[keys[found[i]] & 1] +=
            (double)pad->counts[found[i]] * rarity[found[i]] * rarity[found[i]];
    for (size_t kind = 0; kind < GRAM_KINDS; kind++)
        norms[kind] = sqrt(1 / (GRAM_KINDS * norms[kind]));
    const size_t first = encoder->level_starts[encoder->schema.categories];
    for (size_t i = 0; i < count; i++) {
        uint32_t gram = found[i];
        entries_add(entries, encoder->kernels->real_size, first + gram,
                    sqrtf((float)pad->counts[gram]) * rarity[gram] * norms[keys[gram] & 1]);
        pad->counts[gram] = 0;
    }
    return count;
}

bool text_pad_failed(const struct text_pad *pad) {
    return pad->normal.failed || pad->keys.failed || pad->found.failed || pad->words.failed;
}

void text_pad_free(struct text_pad *pad) {
    buffer_free(&pad->normal);
    buffer_free(&pad->keys);
    buffer_free(&pad->found);
    buffer_free(&pad->words);
    free(pad->counts);
}
