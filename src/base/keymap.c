#include "base/keymap.h"

static bool reserve(struct keymap *map, size_t keys) {
    if (keys * 2 <= map->mask)
        return true;
    size_t size = 16;
    /* A small map has room to spare, as a collision costs more than the rest of a search. */
    while (size <= keys * 2 || size < MIN(keys * 16, 2048))
        size *= 2;
    struct keymap_cell *cells = nullptr;
    if (!NEW(cells, size))
        return false;
    free(map->cells);
    map->cells = cells;
    map->mask = size - 1;
    for (uint32_t i = 0; i < map->size; i++)
        *keymap_probe(map, keymap_keys(map)[i]) = (struct keymap_cell){keymap_keys(map)[i], i + 1};
    return true;
}

size_t keymap_add(struct keymap *map, uint32_t key) {
    if (!reserve(map, map->size + 1))
        return NONE;
    struct keymap_cell *cell = keymap_probe(map, key);
    if (!cell->number) {
        BUFFER_PUSH(&map->keys, uint32_t, key);
        if (map->keys.failed)
            return NONE;
        *cell = (struct keymap_cell){key, (uint32_t)++map->size};
    }
    return cell->number - 1;
}

bool keymap_add_all(struct keymap *map, const uint32_t *keys, size_t count) {
    bool done = reserve(map, map->size + count);
    for (size_t i = 0; done && i < count; i++)
        done = keymap_add(map, keys[i]) != NONE;
    return done;
}

void keymap_free(struct keymap *map) {
    buffer_free(&map->keys);
    free(map->cells);
    *map = (struct keymap){};
}
