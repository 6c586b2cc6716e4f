#include "data/block.h"

#include <math.h>

static void prefetch_part(const struct block *block, enum part part, size_t item_size, size_t first,
                          size_t end) {
    if (!block_has(block, part))
        return;
    const char *at = block->parts[part].bytes + first * item_size,
               *last = block->parts[part].bytes + end * item_size;
    for (; at < last; at += LINE_BYTES)
        __builtin_prefetch(at, 0, TO_SECOND_CACHE);
    __builtin_prefetch(last - 1, 0, TO_SECOND_CACHE);
    __asm__ volatile(""); /* GCC drops calls to a function that only prefetches. */
}

void block_prefetch(const struct block *block, size_t first, size_t end) {
    const size_t start = block_start(block, first), stop = block_start(block, end);
    prefetch_part(block, PART_VALUES, type_size(block->type), start, stop);
    prefetch_part(block, PART_INDICES, block->long_indices ? 8 : 4, start, stop);
    prefetch_part(block, PART_LABELS, sizeof(int32_t), first, end);
    if (block_has(block, PART_CODES))
        prefetch_part(block, PART_CODES, block->parts[PART_CODES].size / block->rows, first, end);
}

void block_borrow(struct block *block, enum part part, const void *bytes, size_t size) {
    block->parts[part] = (struct buffer){.bytes = (char *)bytes, .size = size};
}

void block_end_ragged(struct block *block, enum part starts, size_t end) {
    if (!block_has(block, starts))
        BUFFER_PUSH(&block->parts[starts], size_t, 0);
    BUFFER_PUSH(&block->parts[starts], size_t, end);
}

[[gnu::always_inline]] static inline void convert_from(percep_type from,
                                                       const void *restrict source, size_t count,
                                                       percep_type to, void *restrict out) {
    if (to == PERCEP_UINT8)
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)out)[i] = (uint8_t)value_get(source, from, i);
    else if (to == PERCEP_FLOAT32)
        for (size_t i = 0; i < count; i++)
            ((float *)out)[i] = (float)value_get(source, from, i);
    else
        for (size_t i = 0; i < count; i++)
            ((double *)out)[i] = value_get(source, from, i);
}

static void append_values(struct buffer *values, percep_type to, const struct block *source,
                          size_t first, size_t count) {
    void *out = count ? buffer_extend(values, count * type_size(to)) : nullptr;
    if (!out)
        return;
    const char *start = PART(source, PART_VALUES, char) + first * type_size(source->type);
    if (source->type == to)
        memcpy(out, start, count * type_size(to));
    else if (source->type == PERCEP_UINT8)
        convert_from(PERCEP_UINT8, start, count, to, out);
    else if (source->type == PERCEP_FLOAT32)
        convert_from(PERCEP_FLOAT32, start, count, to, out);
    else
        convert_from(PERCEP_FLOAT64, start, count, to, out);
}

static void append_ragged(struct block *block, const struct block *source, enum part starts,
                          enum part items, size_t item_size, size_t first, size_t count) {
    if (!block_has(source, starts))
        return;
    const size_t *old = PART(source, starts, size_t) + first;
    size_t base = block->parts[items].size / item_size;
    for (size_t i = 1; i <= count; i++)
        block_end_ragged(block, starts, base + old[i] - old[0]);
    if (old[count] > old[0])
        buffer_add(&block->parts[items], PART(source, items, char) + old[0] * item_size,
                   (old[count] - old[0]) * item_size);
}

bool block_append(struct block *block, const struct block *source, size_t first, size_t count) {
    if (!count)
        return true;
    size_t start = block_start(source, first);
    append_values(&block->parts[PART_VALUES], block->type, source, start,
                  block_start(source, first + count) - start);
    append_ragged(block, source, PART_STARTS, PART_INDICES, sizeof(uint32_t), first, count);
    append_ragged(block, source, PART_TEXT_STARTS, PART_TEXT, 1, first, count);
    append_ragged(block, source, PART_TARGET_STARTS, PART_TARGETS, sizeof(int32_t), first, count);
    for (enum part part = PART_CODES; part < PART_COUNT; part++) {
        size_t row_bytes = source->parts[part].size / source->rows;
        if (row_bytes)
            buffer_add(&block->parts[part], PART(source, part, char) + first * row_bytes,
                       count * row_bytes);
    }

    block->rows += count;
    return !block_failed(block);
}

void block_label_by_first_target(struct block *block) {
    if (!block_has(block, PART_TARGET_STARTS))
        return;
    const size_t *starts = PART(block, PART_TARGET_STARTS, size_t);
    block->parts[PART_LABELS].size = 0;
    for (size_t row = 0; row < block->rows; row++)
        BUFFER_PUSH(&block->parts[PART_LABELS], int32_t,
                    starts[row + 1] > starts[row] ? PART(block, PART_TARGETS, int32_t)[starts[row]]
                                                  : 0);
}

size_t block_blank(struct block *block, size_t column, double value) {
    void *values = PART(block, PART_VALUES, void);
    const size_t size = type_size(block->type);
    size_t count = 0;
    for (size_t at = column; at < block->rows * block->columns; at += block->columns)
        if ((float)real_get(values, size, at) == (float)value) {
            real_set(values, size, at, NAN);
            count++;
        }
    return count;
}

bool block_convert(struct block *block, percep_type type) {
    struct buffer *values = &block->parts[PART_VALUES];
    if (type != block->type && values->size) {
        struct buffer converted = {};
        append_values(&converted, type, block, 0, values->size / type_size(block->type));
        buffer_free(values);
        *values = converted;
    }
    block->type = type;
    return !values->failed;
}

size_t block_bytes(const struct block *block) {
    size_t bytes = 0;
    for (enum part part = 0; part < PART_COUNT; part++)
        bytes += block->parts[part].size;
    return bytes;
}

bool block_failed(const struct block *block) {
    for (enum part part = 0; part < PART_COUNT; part++)
        if (block->parts[part].failed)
            return true;
    return false;
}

void block_clear(struct block *block) {
    block->rows = 0;
    for (enum part part = 0; part < PART_COUNT; part++)
        block->parts[part].size = 0;
}

void block_free(struct block *block) {
    for (enum part part = 0; part < PART_COUNT; part++)
        if (block->parts[part].capacity)
            buffer_free(&block->parts[part]);
    *block = (struct block){};
}
