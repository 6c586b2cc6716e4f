/* Strings, numbered in the order they were added, each with a count. Zeroed means empty. */
#pragma once

#include "base/memory.h"
#include "base/span.h"

struct dictionary_entry {
    size_t offset, size, count;
    uint64_t hash;
};

struct dictionary {
    size_t size;
    struct buffer text, entries;
    uint32_t *table; /* an entry's number plus one, or 0 */
    size_t table_size;
};

/* The string's number, or NONE if it is absent. */
size_t dictionary_find(const struct dictionary *dictionary, struct span text);
/* Raises the string's count, adding it if need be. Its number, or NONE if there is no memory. */
size_t dictionary_add(struct dictionary *dictionary, struct span text, size_t count);
bool dictionary_add_all(struct dictionary *dictionary, const struct dictionary *more);
/* For a loop that seeks each of `keys` in turn, and is at `number`: has the later ones cached. */
void dictionary_fetch_ahead(const struct dictionary *dictionary, const struct dictionary *keys,
                            size_t number);
/* Renumbers the strings: by value if all are numbers, else by their bytes. */
bool dictionary_sort(struct dictionary *dictionary);
void dictionary_clear(struct dictionary *dictionary);
void dictionary_free(struct dictionary *dictionary);

static inline struct dictionary_entry *dictionary_entry(const struct dictionary *dictionary,
                                                        size_t number) {
    return (struct dictionary_entry *)dictionary->entries.bytes + number;
}

/* Valid until the next addition. */
static inline const char *dictionary_name(const struct dictionary *dictionary, size_t number) {
    return dictionary->text.bytes + dictionary_entry(dictionary, number)->offset;
}

static inline struct span dictionary_span(const struct dictionary *dictionary, size_t number) {
    return (struct span){dictionary_name(dictionary, number),
                         dictionary_entry(dictionary, number)->size};
}

static inline size_t dictionary_count(const struct dictionary *dictionary, size_t number) {
    return dictionary_entry(dictionary, number)->count;
}
