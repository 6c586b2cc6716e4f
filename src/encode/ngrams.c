#include "encode/ngrams.h"

#include "base/random.h"
#include "base/unicode.h"

#include <math.h>
#include <utf8proc.h>

enum { SHORTEST_NGRAM = 2, LONGEST_NGRAM = 5 };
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
    uint64_t seed, hashes[LONGEST_NGRAM];
    size_t length;
};

static void slide(struct window *window, int32_t code, struct buffer *keys) {
    window->length = MIN(window->length + 1, LONGEST_NGRAM);
    for (size_t i = LONGEST_NGRAM - 1; i > 0; i--)
        window->hashes[i] = hash_on(window->hashes[i - 1], (uint64_t)code);
    window->hashes[0] = hash_on(window->seed, (uint64_t)code);
    /* In Chinese and Japanese one character is already a word. */
    for (size_t size = code >= 0x2e80 ? 1 : SHORTEST_NGRAM; size <= window->length; size++)
        emit(keys, window->hashes[size - 1], NGRAM_OF_CHARACTERS);
}

static void end_word(struct text_scratch *scratch, struct span word, uint64_t hash,
                     uint64_t *previous) {
    buffer_add(&scratch->words, &word, sizeof word);
    emit(&scratch->keys, hash, NGRAM_OF_WORDS);
    emit(&scratch->keys, hash_on(random_scramble(*previous), hash), NGRAM_OF_WORDS);
    *previous = hash;
}

void text_ngrams(struct text_scratch *scratch, size_t column, struct span text) {
    scratch->normal.size = scratch->words.size = 0;
    unicode_normalise(&scratch->normal, text, true);
    buffer_add(&scratch->normal, " ", 1);
    if (scratch->normal.failed || !scratch->normal.bytes)
        return;
    struct window window = {.seed = random_scramble(column + 1)};
    uint64_t hash = 0, previous = window.seed;
    const char *word = nullptr;
    for (struct span rest = {scratch->normal.bytes, scratch->normal.size}; rest.size;) {
        const char *here = rest.start;
        int32_t code = (unsigned char)*here;
        if (code < 0x80)
            rest = span_after(rest, 1);
        else
            code = unicode_take(&rest);
        enum character_kind kind = kind_of(code);

        if (word && kind != WORD_PART) {
            end_word(scratch, span_between(word, here), hash, &previous);
            word = nullptr;
        }
        hash = hash_on(word ? hash : window.seed, (uint64_t)code);
        if (kind == WORD_PART && !word)
            word = here;
        else if (kind == SYMBOL)
            emit(&scratch->keys, hash, NGRAM_OF_WORDS);

        /* Character n-grams stay within a run of non-spaces, with a space on each side. */
        if (kind != SPACE && !window.length)
            slide(&window, ' ', &scratch->keys);
        if (window.length)
            slide(&window, kind == SPACE ? ' ' : code, &scratch->keys);
        if (kind == SPACE)
            window.length = 0;
    }
}

bool text_scratch_failed(const struct text_scratch *scratch) {
    return scratch->normal.failed || scratch->keys.failed || scratch->found.failed ||
           scratch->words.failed;
}

void text_scratch_free(struct text_scratch *scratch) {
    buffer_free(&scratch->normal);
    buffer_free(&scratch->keys);
    buffer_free(&scratch->found);
    buffer_free(&scratch->words);
    free(scratch->counts);
}
