#include "base/memory.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>

enum { CACHE_LINE = 64 };

void *allocate(size_t count, size_t size) {
    size_t total = 0;
    if (ckd_mul(&total, count, size) || total > PTRDIFF_MAX / 2)
        return nullptr;
    total = round_up(MAX(total, 1), CACHE_LINE);
    void *memory = aligned_alloc(CACHE_LINE, total);
    if (!memory)
        return nullptr;
    prefer_huge_pages(memory, total);
    return memset(memory, 0, total);
}

void *duplicate(const void *source, size_t count, size_t size) {
    void *copy = allocate(count, size);
    if (copy && count)
        memcpy(copy, source, count * size);
    return copy;
}

bool buffer_grow(struct buffer *buffer, size_t more) {
    char *bytes = nullptr;
    size_t capacity = MAX(buffer->size + more + 1, buffer->capacity / 2 * 3 + CACHE_LINE);
    if (!buffer->failed && more < PTRDIFF_MAX / 2)
        bytes = realloc(buffer->bytes, capacity);
    if (!bytes) {
        buffer->failed = true;
        return false;
    }
    prefer_huge_pages(bytes, capacity);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

void buffer_text(struct buffer *buffer, const char *text) {
    buffer_add(buffer, text, strlen(text));
}

void buffer_print(struct buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, arguments);
    va_end(arguments);
    char *place = buffer_extend(buffer, size);
    if (!place)
        return;
    va_start(arguments, format);
    (void)vsnprintf(place, size + 1, format, arguments);
    va_end(arguments);
}

const char *buffer_string(struct buffer *buffer) {
    if (buffer->failed || !buffer_reserve(buffer, 0))
        return "";
    buffer->bytes[buffer->size] = '\0';
    return buffer->bytes;
}

percep_status buffer_release(struct buffer *buffer, percep_bytes *bytes, percep_error *error) {
    (void)buffer_string(buffer);
    bool failed = buffer->failed;
    if (failed)
        buffer_free(buffer);
    *bytes = (percep_bytes){buffer->bytes, buffer->size};
    *buffer = (struct buffer){};
    return need_memory(!failed, error);
}

void buffer_free(struct buffer *buffer) {
    free(buffer->bytes);
    *buffer = (struct buffer){};
}
