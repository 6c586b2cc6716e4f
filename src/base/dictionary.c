#include "base/dictionary.h"

#include "base/hash.h"
#include "base/number.h"

/* The table cell that holds `text`, or the empty one where it belongs. */
static uint32_t *probe(const struct dictionary *dictionary, struct span text, uint64_t hash) {
    for (size_t i = hash;; i++) {
        uint32_t *cell = &dictionary->table[i & (dictionary->table_size - 1)];
        if (!*cell || (dictionary_entry(dictionary, *cell - 1)->hash == hash &&
                       span_equal(dictionary_span(dictionary, *cell - 1), text)))
            return cell;
    }
}

size_t dictionary_find(const struct dictionary *dictionary, struct span text) {
    if (!dictionary->size)
        return NONE;
    uint32_t cell = *probe(dictionary, text, XXH3_64bits(text.start, text.size));
    return cell ? cell - 1 : NONE;
}

/* A search reads a cell, its entry and its text, each known only from the one before. */
void dictionary_fetch_ahead(const struct dictionary *dictionary, const struct dictionary *keys,
                            size_t number) {
    enum { CACHED = 1 << 13, AHEAD = 6 };
    if (dictionary->size < CACHED || number + 3 * AHEAD >= keys->size)
        return;
    const size_t mask = dictionary->table_size - 1;
    __builtin_prefetch(&dictionary->table[dictionary_entry(keys, number + 3 * AHEAD)->hash & mask]);
    const uint32_t later =
        dictionary->table[dictionary_entry(keys, number + 2 * AHEAD)->hash & mask];
    const uint32_t sooner = dictionary->table[dictionary_entry(keys, number + AHEAD)->hash & mask];
    if (later)
        __builtin_prefetch(dictionary_entry(dictionary, later - 1));
    if (sooner)
        __builtin_prefetch(dictionary_name(dictionary, sooner - 1));
}

static bool grow(struct dictionary *dictionary) {
    size_t size = MAX(dictionary->table_size * 2, 16);
    uint32_t *table = nullptr;
    if (size > INT32_MAX || !NEW(table, size))
        return false;
    free(dictionary->table);
    dictionary->table = table;
    dictionary->table_size = size;
    for (size_t i = 0; i < dictionary->size; i++)
        *probe(dictionary, dictionary_span(dictionary, i), dictionary_entry(dictionary, i)->hash) =
            (uint32_t)i + 1;
    return true;
}

size_t dictionary_add(struct dictionary *dictionary, struct span text, size_t count) {
    if (dictionary->size * 2 >= dictionary->table_size && !grow(dictionary))
        return NONE;
    uint64_t hash = XXH3_64bits(text.start, text.size);
    uint32_t *cell = probe(dictionary, text, hash);
    if (!*cell) {
        struct dictionary_entry entry = {dictionary->text.size, text.size, 0, hash};
        buffer_add(&dictionary->text, text.start, text.size);
        buffer_add(&dictionary->text, "", 1);
        buffer_add(&dictionary->entries, &entry, sizeof entry);
        if (dictionary->text.failed || dictionary->entries.failed)
            return NONE;
        *cell = (uint32_t)++dictionary->size;
    }
    dictionary_entry(dictionary, *cell - 1)->count += count;
    return *cell - 1;
}

static bool copy(struct dictionary *empty, const struct dictionary *source) {
    uint32_t *table = duplicate(source->table, source->table_size, sizeof *table);
    buffer_add(&empty->text, source->text.bytes, source->text.size);
    buffer_add(&empty->entries, source->entries.bytes, source->entries.size);
    if (!table || empty->text.failed || empty->entries.failed) {
        free(table);
        return false;
    }
    free(empty->table);
    *empty =
        (struct dictionary){source->size, empty->text, empty->entries, table, source->table_size};
    return true;
}

bool dictionary_add_all(struct dictionary *dictionary, const struct dictionary *more) {
    if (!dictionary->size && more->size)
        return copy(dictionary, more);
    for (size_t i = 0; i < more->size; i++) {
        dictionary_fetch_ahead(dictionary, more, i);
        if (dictionary_add(dictionary, dictionary_span(more, i), dictionary_count(more, i)) == NONE)
            return false;
    }
    return true;
}

struct sorted_name {
    double value;
    struct span text;
    size_t count;
};

static int compare_names(const void *left, const void *right) {
    const struct sorted_name *a = left, *b = right;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return strcmp(a->text.start, b->text.start);
}

bool dictionary_sort(struct dictionary *dictionary) {
    struct sorted_name *names = nullptr;
    if (!NEW(names, dictionary->size))
        return false;
    bool numbers = true;
    for (size_t i = 0; i < dictionary->size; i++) {
        struct span text = dictionary_span(dictionary, i);
        names[i] = (struct sorted_name){0, text, dictionary_count(dictionary, i)};
        numbers = numbers && number_parse(text.start, text.size, '.', &names[i].value);
    }
    for (size_t i = 0; !numbers && i < dictionary->size; i++)
        names[i].value = 0;
    qsort(names, dictionary->size, sizeof *names, compare_names);
    struct dictionary sorted = {};
    bool done = true;
    for (size_t i = 0; done && i < dictionary->size; i++)
        done = dictionary_add(&sorted, names[i].text, names[i].count) != NONE;
    free(names);
    dictionary_free(dictionary);
    *dictionary = sorted;
    return done;
}

void dictionary_clear(struct dictionary *dictionary) {
    if (dictionary->size)
        memset(dictionary->table, 0, dictionary->table_size * sizeof *dictionary->table);
    dictionary->size = dictionary->text.size = dictionary->entries.size = 0;
}

void dictionary_free(struct dictionary *dictionary) {
    buffer_free(&dictionary->text);
    buffer_free(&dictionary->entries);
    free(dictionary->table);
    *dictionary = (struct dictionary){};
}
