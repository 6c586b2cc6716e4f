#include "encode/numbers.h"

static size_t input_at(const struct block *block, size_t start, size_t entry) {
    return block->columns ? entry - start : block_index(block, entry);
}

static void spread_row(const struct encoder *encoder, const struct block *block, size_t row,
                       double *out) {
    const size_t start = block_start(block, row), end = block_start(block, row + 1);
    const bool all_dense = encoder_all_dense(encoder);
    for (size_t entry = start; entry < end; entry++) {
        size_t column = input_at(block, start, entry);
        if (column >= encoder->schema.numbers)
            continue;
        if (all_dense || (column = keymap_find(&encoder->column_of, (uint32_t)column)) != NONE)
            out[column] += value_get(PART(block, PART_VALUES, void), block->type, entry);
    }
}

bool numbers_dense(const struct encoder *encoder, struct rows *rows, struct number_pad *pad,
                   struct dense_rows *dense) {
    const struct block *block = rows->block;
    const size_t columns = encoder->columns;
    if (block->columns == columns && encoder_all_dense(encoder)) {
        *dense =
            (struct dense_rows){PART(block, PART_VALUES, void), block->type, block->rows, columns};
        return true;
    }
    for (size_t i = pad->positions.size / sizeof(size_t); i < rows->count; i++)
        BUFFER_PUSH(&pad->positions, size_t, i);
    pad->spread.size = 0;
    double *spread = buffer_extend(&pad->spread, rows->count * columns * sizeof *spread);
    if (!spread || pad->positions.failed)
        return false;
    memset(spread, 0, pad->spread.size);
    for (size_t i = 0; i < rows->count; i++)
        spread_row(encoder, block, rows->index[i], spread + i * columns);
    *dense = (struct dense_rows){spread, PERCEP_FLOAT64, rows->count, columns};
    rows->index = (const size_t *)pad->positions.bytes;
    return true;
}

static void prefetch_row(const struct block *block, size_t row) {
    const size_t start = block_start(block, row),
                 end = MIN(block_start(block, row + 1), start + 128);
    const size_t size = type_size(block->type), index_size = block->long_indices ? 8 : 4;
    for (size_t byte = start * size; byte < end * size + LINE_BYTES; byte += LINE_BYTES)
        __builtin_prefetch(PART(block, PART_VALUES, char) + byte);
    for (size_t byte = start * index_size; byte < end * index_size + LINE_BYTES; byte += LINE_BYTES)
        __builtin_prefetch(PART(block, PART_INDICES, char) + byte);
}

/* The usual case, where an index is its slot. Adds nothing if an index is out of range. */
static bool copy_row(const struct encoder *encoder, const struct block *block, size_t row,
                     struct entries *entries) {
    const size_t start = block_start(block, row), count = block_start(block, row + 1) - start;
    const size_t real_size = encoder->kernels->real_size;
    if (!buffer_reserve(&entries->slots, count * sizeof(uint32_t)) ||
        !buffer_reserve(&entries->values, count * real_size) || !count)
        return true;
    uint32_t *restrict slots = (uint32_t *)(entries->slots.bytes + entries->slots.size);
    /* An index is in range if neither it nor its distance from the last has a high bit set. */
    const uint32_t last = (uint32_t)encoder->number_slots - 1;
    uint64_t bits = 0;
    if (block->long_indices) {
        const uint64_t *indices = PART(block, PART_INDICES, uint64_t) + start;
        for (size_t i = 0; i < count; i++) {
            slots[i] = (uint32_t)indices[i];
            bits |= indices[i] | (last - indices[i]);
        }
    } else {
        const uint32_t *indices = PART(block, PART_INDICES, uint32_t) + start;
        uint32_t short_bits = 0;
        for (size_t i = 0; i < count; i++) {
            slots[i] = indices[i];
            short_bits |= indices[i] | (last - indices[i]);
        }
        bits = short_bits;
    }
    if (bits >> 31)
        return false;
    entries->slots.size += count * sizeof *slots;
    encoder->kernels->convert(PART(block, PART_VALUES, char) + start * type_size(block->type),
                              block->type, count,
                              buffer_extend(&entries->values, count * real_size));
    return true;
}

void numbers_sparse(const struct encoder *encoder, const struct rows *rows, size_t position,
                    struct entries *entries) {
    enum { ROWS_AHEAD = 4 };
    const struct block *block = rows->block;
    const size_t row = rows->index[position];
    const float *scales = ARRAY(encoder, ARRAY_SLOT_SCALE, float);
    if (!block->columns) {
        if (position + 2 * ROWS_AHEAD < rows->count) {
            __builtin_prefetch(PART(block, PART_STARTS, size_t) +
                               rows->index[position + 2 * ROWS_AHEAD]);
            prefetch_row(block, rows->index[position + ROWS_AHEAD]);
        }
        if (!scales && !encoder->slot_of.size && copy_row(encoder, block, row, entries))
            return;
    }
    const size_t start = block_start(block, row), end = block_start(block, row + 1);
    for (size_t entry = start; entry < end; entry++) {
        double x = value_get(PART(block, PART_VALUES, void), block->type, entry);
        size_t slot = input_at(block, start, entry);
        if (slot >= encoder->schema.numbers)
            slot = NONE;
        else if (encoder->slot_of.size)
            slot = keymap_find(&encoder->slot_of, (uint32_t)slot);
        x = encoder->double_precision ? x : (float)x;
        if (slot != NONE && x != 0 && x == x && (!scales || scales[slot] != 0))
            entries_add(entries, encoder->kernels->real_size, slot, scales ? x * scales[slot] : x);
    }
}

void number_pad_free(struct number_pad *pad) {
    buffer_free(&pad->spread);
    buffer_free(&pad->positions);
}
