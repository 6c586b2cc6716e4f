/* Allocation with checked sizes, and growing buffers. Everything is released with free(). */
#pragma once

#include "base/error.h"
#include "platform/system.h"

#include <stdlib.h>
#include <string.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define NONE SIZE_MAX

/* Zeroed, aligned to a cache line, and never null merely because `count` is 0. */
void *allocate(size_t count, size_t size);
void *duplicate(const void *source, size_t count, size_t size);
#define NEW(pointer, count) ((pointer) = allocate(count, sizeof *(pointer)))

static inline size_t divide_up(size_t count, size_t unit) {
    return (count + unit - 1) / unit;
}

static inline size_t round_up(size_t count, size_t unit) {
    return divide_up(count, unit) * unit;
}

/* A failed allocation is remembered, so a writer checks once, at its end. */
struct buffer {
    char *bytes;
    size_t size, capacity;
    bool failed;
};

bool buffer_grow(struct buffer *buffer, size_t more);

/* Makes room for `more` bytes and a NUL after them. */
static inline bool buffer_reserve(struct buffer *buffer, size_t more) {
    return buffer->capacity - buffer->size > more || buffer_grow(buffer, more);
}

/* Adds `more` bytes for the caller to fill. null if there is no memory. */
static inline void *buffer_extend(struct buffer *buffer, size_t more) {
    if (!buffer_reserve(buffer, more))
        return nullptr;
    buffer->size += more;
    return buffer->bytes + buffer->size - more;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size) {
    void *place = buffer_extend(buffer, size);
    if (place && size)
        memcpy(place, bytes, size);
}

#define BUFFER_PUSH(buffer, type, value) buffer_add(buffer, &(type){value}, sizeof(type))

void buffer_text(struct buffer *buffer, const char *text);
void buffer_print(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* The contents as a C string; empty if there was no memory. */
const char *buffer_string(struct buffer *buffer);
/* Hands the contents to the caller, or frees them if the buffer failed. */
percep_status buffer_release(struct buffer *buffer, percep_bytes *bytes, percep_error *error);
void buffer_free(struct buffer *buffer);
