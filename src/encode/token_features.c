#include "encode/token_features.h"

#include "base/hash.h"
#include "base/number.h"
#include "base/unicode.h"
#include "data/targets.h"

#include <utf8proc.h>

enum { REACH = 2, MOST_REMEMBERED = 1 << 16 };
#define NO_SLOT UINT32_MAX

// clang-format off
enum attribute {
    WORD,    /* in lower case, with 0 for each digit */
    EXACT,   /* as it is written */
    SHAPE,   /* the kind of each run of characters: "Aa-0" for "Covid-19" */
    PATTERN, /* the same, with up to four characters of a run */
    FIRST_PART, LAST_PART, /* of a word with spaces or hyphens */
    PREFIX1, PREFIX2, PREFIX3, PREFIX4,
    SUFFIX1, SUFFIX2, SUFFIX3, SUFFIX4, SUFFIX5,
    ATTRIBUTES
};

/* An attribute of the token so far from the one that is tagged. */
struct term {
    int offset;
    enum attribute attribute;
};

/* Saved models depend on the order of both tables. */
static const struct term singles[] = {
    {0, WORD}, {0, EXACT}, {0, SHAPE}, {0, PATTERN}, {0, FIRST_PART}, {0, LAST_PART},
    {0, PREFIX1}, {0, PREFIX2}, {0, PREFIX3}, {0, PREFIX4},
    {0, SUFFIX1}, {0, SUFFIX2}, {0, SUFFIX3}, {0, SUFFIX4}, {0, SUFFIX5},
    {-1, WORD}, {-1, SHAPE}, {-1, SUFFIX2}, {-1, SUFFIX3}, {-2, WORD},
    {1, WORD}, {1, SHAPE}, {1, SUFFIX2}, {1, SUFFIX3}, {2, WORD},
};
static const struct term pairs[][2] = {
    {{-1, WORD}, {0, WORD}}, {{0, WORD}, {1, WORD}},
    {{-1, SHAPE}, {0, WORD}}, {{0, WORD}, {1, SHAPE}},
    {{-1, SUFFIX2}, {0, WORD}}, {{0, WORD}, {1, SUFFIX2}},
    {{-1, WORD}, {0, SUFFIX2}}, {{0, SUFFIX2}, {1, WORD}},
};
// clang-format on

/* What tells the features that are not in the tables from those that are. */
enum { OF_PAIR = 64, OF_SHAPES = 96, OF_CAPITALS, OF_CALLER, OF_COLUMN = 128 };
enum { WORD_FEATURES = COUNT_OF(singles) + COUNT_OF(pairs) + 3, COLUMN_FEATURES = 4 * REACH + 2 };

struct word {
    uint32_t slots[COUNT_OF(singles)]; /* that it gives to the token at minus each offset */
    uint32_t attributes[ATTRIBUTES];   /* hashes; 0 for one that it lacks */
    bool capital;
};

static uint64_t hash_on(uint64_t hash, uint64_t more) {
    hash = (hash ^ more) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 29);
}

static uint32_t hash_end(uint64_t hash) {
    return (uint32_t)(hash >> 32) | 1;
}

static inline uint32_t slot_of(struct token_encoder *encoder, uint64_t feature, uint32_t first,
                               uint32_t second, bool needs_repeat) {
    const uint64_t hash = hash_on(hash_on(hash_on(1, feature), first), second);
    const uint32_t key = ((uint32_t)(hash >> 32) & ~KEY_NEEDS_REPEAT) | 2 | needs_repeat;
    if (!encoder->growing)
        return (uint32_t)keymap_find(encoder->known, key);
    const size_t slot = keymap_add(encoder->growing, key);
    encoder->failed |= slot == NONE;
    return (uint32_t)slot;
}

/* Letters without case differ by their block of Unicode, which parts kana from kanji. */
static int32_t kind_of(int32_t code, int32_t previous) {
    const utf8proc_category_t category = utf8proc_category(code);
    if (category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LT)
        return 'A';
    if (category == UTF8PROC_CATEGORY_LL)
        return 'a';
    if (category == UTF8PROC_CATEGORY_LO)
        return code >= 0x3400 ? 0x3400 : code >= 0x30a0 ? 0x30a0 : 0x100 + (code >> 7);
    if (category >= UTF8PROC_CATEGORY_LM && category <= UTF8PROC_CATEGORY_ME)
        return previous;
    if (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO)
        return '0';
    return code < 0x80 ? code : 0x80 + (int32_t)category;
}

static void describe(struct span text, struct word *word) {
    enum { LONGEST_RUN = 4, PREFIXES = SUFFIX1 - PREFIX1, SUFFIXES = ATTRIBUTES - SUFFIX1 };
    uint64_t hashes[ATTRIBUTES] = {[EXACT] = XXH3_64bits(text.start, text.size)}, part = 1;
    hashes[WORD] = hashes[SHAPE] = hashes[PATTERN] = 1;
    int32_t previous = 0;
    for (size_t length = 0, run = 0; text.size; length++) {
        const int32_t written = unicode_take(&text), kind = kind_of(written, previous);
        const uint64_t code = kind == '0' ? '0' : (uint64_t)utf8proc_tolower(written);
        word->capital |= !length && kind == 'A';
        run = kind == previous ? run + 1 : 0;
        previous = kind;
        hashes[WORD] = hash_on(hashes[WORD], code);
        if (!run)
            hashes[SHAPE] = hash_on(hashes[SHAPE], (uint64_t)kind);
        if (run < LONGEST_RUN)
            hashes[PATTERN] = hash_on(hashes[PATTERN], (uint64_t)kind);
        if (length < PREFIXES)
            hashes[PREFIX1 + length] = hashes[WORD];
        for (size_t i = MIN(length, SUFFIXES - 1); i > 0; i--)
            hashes[SUFFIX1 + i] = hash_on(hashes[SUFFIX1 + i - 1], code);
        hashes[SUFFIX1] = hash_on(1, code);
        const bool parts = length && (code == ' ' || code == '-' || code == '_');
        if (parts && !hashes[FIRST_PART])
            hashes[FIRST_PART] = part;
        part = parts ? 1 : hash_on(part, code);
    }
    hashes[LAST_PART] = hashes[FIRST_PART] ? part : 0;
    for (size_t i = 0; i < ATTRIBUTES; i++)
        word->attributes[i] = hashes[i] ? hash_end(hashes[i]) : 0;
}

/* The empty word stands beyond each end of a sequence. */
static size_t find_word(struct token_encoder *encoder, struct span spelling) {
    const size_t known = encoder->spellings.size;
    const size_t number = dictionary_add(&encoder->spellings, spelling, 0);
    encoder->failed |= number == NONE;
    if (number != known)
        return number;
    struct word word = {};
    encoder->normal.size = 0;
    unicode_normalise(&encoder->normal, spelling, false);
    describe((struct span){encoder->normal.bytes, encoder->normal.size}, &word);
    for (size_t i = 0; i < COUNT_OF(singles); i++) {
        const uint32_t attribute = word.attributes[singles[i].attribute];
        const bool needs_repeat = singles[i].offset || singles[i].attribute == EXACT;
        word.slots[i] = attribute ? slot_of(encoder, i, attribute, 0, needs_repeat) : NO_SLOT;
    }
    buffer_add(&encoder->words, &word, sizeof word);
    encoder->failed |= encoder->words.failed || encoder->normal.failed;
    return number;
}

static inline uint32_t *put(uint32_t *out, uint32_t slot) {
    *out = slot;
    return out + (slot != NO_SLOT);
}

/* A word that is shorter than an affix stands for it. */
static inline uint32_t term_value(const struct word *const *here, struct term term) {
    const uint32_t *attributes = here[term.offset]->attributes;
    return attributes[term.attribute] ? attributes[term.attribute] : attributes[WORD];
}

/* `capitals` tells whether few or most of the sequence's words have one, and so what one means. */
static uint32_t *put_word(struct token_encoder *encoder, const struct word *const *here,
                          uint32_t capitals, uint32_t *out) {
    _Pragma("GCC unroll 32") for (size_t i = 0; i < COUNT_OF(singles); i++) out =
        put(out, here[singles[i].offset]->slots[i]);
    _Pragma("GCC unroll 16") for (size_t i = 0; i < COUNT_OF(pairs); i++) out =
        put(out, slot_of(encoder, OF_PAIR + i, term_value(here, pairs[i][0]),
                         term_value(here, pairs[i][1]), true));
    const uint32_t shape = here[0]->attributes[SHAPE];
    const uint32_t around = 3 * here[-1]->attributes[SHAPE] + here[1]->attributes[SHAPE];
    out = put(out, slot_of(encoder, OF_SHAPES, shape, around, true));
    return put(out, slot_of(encoder, OF_CAPITALS, shape, capitals, false));
}

/* A further column gives its cells around the token, alone and in pairs, and with the word. */
static uint32_t *put_cells(struct token_encoder *encoder, size_t column, const uint32_t *here,
                           uint32_t word, uint32_t *out) {
    uint64_t feature = OF_COLUMN + column * COLUMN_FEATURES;
    for (int offset = -REACH; offset <= REACH; offset++) {
        out = put(out, slot_of(encoder, feature++, here[offset], 0, offset));
        out = put(out, offset < REACH
                           ? slot_of(encoder, feature++, here[offset], here[offset + 1], true)
                           : slot_of(encoder, feature++, here[0], word, true));
    }
    return out;
}

/* Hashes the cells of the columns after the first, with REACH zeros around each column. */
static const uint32_t *hash_cells(struct token_encoder *encoder, const char *text, size_t columns) {
    static const uint32_t beyond[REACH];
    encoder->cells.size = 0;
    for (size_t column = 1; column < columns; column++) {
        text += strlen(text) + 1;
        buffer_add(&encoder->cells, beyond, sizeof beyond);
        for (struct span rest = span_of(text); rest.size;) {
            const struct span cell = span_take(&rest, '\n');
            BUFFER_PUSH(&encoder->cells, uint32_t, hash_end(XXH3_64bits(cell.start, cell.size)));
        }
        buffer_add(&encoder->cells, beyond, sizeof beyond);
    }
    encoder->failed |= encoder->cells.failed;
    return (const uint32_t *)encoder->cells.bytes;
}

/* Lists the numbers of the words, with REACH empty ones at each end. */
static size_t list_words(struct token_encoder *encoder, struct span text) {
    if (encoder->spellings.size > MOST_REMEMBERED) {
        dictionary_clear(&encoder->spellings);
        encoder->words.size = 0;
    }
    encoder->sequence.size = 0;
    const size_t beyond = find_word(encoder, span_of(""));
    size_t tokens = 0;
    for (size_t i = 0; i < REACH; i++)
        BUFFER_PUSH(&encoder->sequence, size_t, beyond);
    for (; text.size; tokens++)
        BUFFER_PUSH(&encoder->sequence, size_t, find_word(encoder, span_take(&text, '\n')));
    for (size_t i = 0; i < REACH; i++)
        BUFFER_PUSH(&encoder->sequence, size_t, beyond);
    encoder->failed |= encoder->sequence.failed;
    return tokens;
}

static void add_ones(struct buffer *values, size_t real_size, size_t count) {
    void *ones = buffer_extend(values, count * real_size);
    for (size_t i = 0; ones && real_size == sizeof(float) && i < count; i++)
        ((float *)ones)[i] = 1;
    for (size_t i = 0; ones && real_size == sizeof(double) && i < count; i++)
        ((double *)ones)[i] = 1;
}

static void add_words(struct token_encoder *encoder, const char *text, size_t columns,
                      struct entries *entries) {
    const size_t tokens = list_words(encoder, span_of(text));
    const uint32_t *cells = hash_cells(encoder, text, columns);
    const size_t most = tokens * (WORD_FEATURES + (columns - 1) * COLUMN_FEATURES);
    if (encoder->failed || !buffer_reserve(&entries->slots, most * sizeof(uint32_t)))
        return;
    const struct word *words = (const struct word *)encoder->words.bytes, *window[2 * REACH + 1];
    const size_t *numbers = (const size_t *)encoder->sequence.bytes;
    size_t capitals = 0;
    for (size_t token = 0; token < tokens; token++)
        capitals += words[numbers[REACH + token]].capital;
    uint32_t *const start = (uint32_t *)(entries->slots.bytes + entries->slots.size), *out = start;
    for (size_t token = 0; token < tokens; token++) {
        for (size_t i = 0; i < COUNT_OF(window); i++)
            window[i] = &words[numbers[token + i]];
        out = put_word(encoder, window + REACH, (capitals > 0) + (2 * capitals > tokens), out);
        for (size_t column = 0; column + 1 < columns; column++)
            out = put_cells(encoder, column, cells + column * (tokens + 2 * REACH) + REACH + token,
                            window[REACH]->attributes[WORD], out);
        *out++ = TOKEN_END;
    }
    entries->slots.size += (size_t)(out - start) * sizeof *out;
    add_ones(&entries->values, encoder->real_size, (size_t)(out - start));
}

static void add_own_features(struct token_encoder *encoder, struct span text,
                             struct entries *entries) {
    while (text.size) {
        for (struct span rest = span_after(span_take(&text, '\n'), 1); rest.size;) {
            struct span number = span_take(&rest, '\t');
            const struct span name = span_take(&number, FEATURE_VALUE);
            const uint32_t slot =
                slot_of(encoder, OF_CALLER, hash_end(XXH3_64bits(name.start, name.size)), 0, false);
            double value = 1;
            if (number.size)
                (void)number_parse(number.start, number.size, '.', &value);
            if (slot != NO_SLOT)
                entries_add(entries, encoder->real_size, slot,
                            encoder->scales ? value * encoder->scales[slot] : value);
        }
        entries_add(entries, encoder->real_size, TOKEN_END, 1);
    }
}

bool token_encoder_add(struct token_encoder *encoder, const char *text, size_t columns,
                       struct entries *entries) {
    if (*text == '\t')
        add_own_features(encoder, span_of(text), entries);
    else
        add_words(encoder, text, columns, entries);
    return !encoder->failed && entries_reserve(entries, 0, 0);
}

void token_encoder_free(struct token_encoder *encoder) {
    dictionary_free(&encoder->spellings);
    buffer_free(&encoder->words);
    buffer_free(&encoder->sequence);
    buffer_free(&encoder->cells);
    buffer_free(&encoder->normal);
}
