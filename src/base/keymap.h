/* 32-bit keys, numbered in the order they were added. Zeroed means empty. */
#pragma once

#include "base/memory.h"

struct keymap_cell {
    uint32_t key, number; /* number plus one, or 0 for an empty cell */
};

struct keymap {
    size_t size;
    struct buffer keys;
    struct keymap_cell *cells;
    size_t mask;
};

/* The key's number, or NONE if there is no memory. */
size_t keymap_add(struct keymap *map, uint32_t key);
bool keymap_add_all(struct keymap *map, const uint32_t *keys, size_t count);
void keymap_free(struct keymap *map);

static inline const uint32_t *keymap_keys(const struct keymap *map) {
    return (const uint32_t *)map->keys.bytes;
}

static inline size_t key_hash(uint64_t key) {
    return (size_t)((key * 0x9e3779b97f4a7c15U) >> 32);
}

static inline size_t keymap_home(const struct keymap *map, uint32_t key) {
    return key_hash(key) & map->mask;
}

static inline struct keymap_cell *keymap_probe(const struct keymap *map, uint32_t key) {
    size_t i = keymap_home(map, key);
    while (map->cells[i].number && map->cells[i].key != key)
        i = (i + 1) & map->mask;
    return &map->cells[i];
}

/* The key's number, or NONE if it is absent. */
static inline size_t keymap_find(const struct keymap *map, uint32_t key) {
    return map->size ? (size_t)keymap_probe(map, key)->number - 1 : NONE;
}
