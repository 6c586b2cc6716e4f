#include "base/arena.h"

void *arena_keep(struct arena *arena, void *block) {
    if (block && buffer_reserve(&arena->blocks, sizeof block)) {
        BUFFER_PUSH(&arena->blocks, void *, block);
        return block;
    }
    free(block);
    arena->failed = true;
    return nullptr;
}

const char *arena_text(struct arena *arena, const char *text) {
    const size_t size = strlen(text) + 1;
    if (!arena->spare || size > arena->spare_size) {
        arena->spare_size = MAX(size, 4096);
        if (!ARENA_NEW(arena, arena->spare, arena->spare_size))
            return "";
    }
    arena->spare += size;
    arena->spare_size -= size;
    return memcpy(arena->spare - size, text, size);
}

struct names arena_names(struct arena *arena, const struct dictionary *dictionary) {
    struct names names = {};
    names.count = ARENA_NEW(arena, names.of, dictionary->size) ? dictionary->size : 0;
    for (size_t i = 0; i < names.count; i++)
        names.of[i] = arena_text(arena, dictionary_name(dictionary, i));
    return names;
}

const char *arena_take_text(struct arena *arena, struct buffer *buffer) {
    const char *text = arena_text(arena, buffer_string(buffer));
    arena->failed |= buffer->failed;
    buffer->size = 0;
    return text;
}

void arena_free(struct arena *arena) {
    for (size_t i = 0; i < arena->blocks.size / sizeof(void *); i++)
        free(((void **)arena->blocks.bytes)[i]);
    buffer_free(&arena->blocks);
}
