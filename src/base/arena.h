/* Memory that is released all at once, so that a result can be a plain struct of pointers. */
#pragma once

#include "base/dictionary.h"

/* Zeroed means empty. A failed allocation is remembered, so a writer checks once, at its end. */
struct arena {
    struct buffer blocks;
    char *spare; /* the rest of the block that texts go in */
    size_t spare_size;
    bool failed;
};

struct names {
    size_t count;
    const char **of;
};

/* Takes over a block from the heap and returns it. null if it is null, or there is no memory. */
void *arena_keep(struct arena *arena, void *block);
#define ARENA_NEW(arena, pointer, count)                                                           \
    ((pointer) = arena_keep(arena, allocate(count, sizeof *(pointer))))
/* Copies. They are empty if there is no memory. */
const char *arena_text(struct arena *arena, const char *text);
struct names arena_names(struct arena *arena, const struct dictionary *dictionary);
/* A copy of the text in `buffer`, which is emptied for the next. */
const char *arena_take_text(struct arena *arena, struct buffer *buffer);
void arena_free(struct arena *arena);
