#include "encode/numbers.h"

#include <math.h>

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
        *dense = block_dense(block, false);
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
    *dense = (struct dense_rows){spread, PERCEP_FLOAT64, rows->count, columns, false};
    rows->index = (const size_t *)pad->positions.bytes;
    return true;
}

static bool taken_as_they_are(const struct encoder *encoder, const struct block *block) {
    return !block->columns && encoder->slots == encoder->number_slots && !encoder->slot_of.size &&
           !encoder->arrays[ARRAY_SLOT_SCALE].size;
}

bool numbers_borrow(const struct encoder *encoder, const struct rows *rows, struct tile *tile) {
    const struct block *block = rows->block;
    const size_t first = rows->index[0];
    if (!encoder->number_slots || !taken_as_they_are(encoder, block) || block->long_indices ||
        type_size(block->type) != encoder->kernels->real_size || !rows_are_neighbours(rows))
        return false;
    *tile = (struct tile){.rows = rows->count,
                          .starts = PART(block, PART_STARTS, size_t) + first,
                          .slots = PART(block, PART_INDICES, uint32_t),
                          .values = PART(block, PART_VALUES, void)};
    /* An index is in range if neither it nor its distance from the last has the top bit set. */
    const uint32_t last = (uint32_t)encoder->number_slots - 1, *slots = tile->slots;
    uint32_t bits = 0;
    for (size_t entry = tile->starts[0], end = tile->starts[rows->count]; entry < end; entry++)
        bits |= slots[entry] | (last - slots[entry]);
    return slots && !(bits >> 31);
}

bool numbers_copy(const struct encoder *encoder, const struct rows *rows, struct entries *entries,
                  size_t *ends) {
    const struct block *block = rows->block;
    if (!taken_as_they_are(encoder, block))
        return false;
    const size_t *starts = PART(block, PART_STARTS, size_t);
    size_t count = LINE_BYTES;
    for (size_t i = 0; i < rows->count; i++)
        count += starts[rows->index[i] + 1] - starts[rows->index[i]];
    if (!buffer_reserve(&entries->slots, count * sizeof(uint32_t)) ||
        !buffer_reserve(&entries->values, count * encoder->kernels->real_size))
        return false;
    struct tile tile = {.rows = rows->count,
                        .starts = ends,
                        .slots = (uint32_t *)entries->slots.bytes,
                        .values = entries->values.bytes};
    struct sparse_rows source = {PART(block, PART_VALUES, void),
                                 PART(block, PART_INDICES, void),
                                 block->type,
                                 block->long_indices,
                                 starts,
                                 block->rows};
    if (!encoder->kernels->copy_rows(&source, rows->index, encoder->number_slots, &tile))
        return false;
    entries->slots.size = ends[rows->count] * sizeof(uint32_t);
    entries->values.size = ends[rows->count] * encoder->kernels->real_size;
    return true;
}

void numbers_sparse(const struct encoder *encoder, const struct rows *rows, size_t position,
                    struct entries *entries) {
    const struct block *block = rows->block;
    const size_t row = rows->index[position],
                 later = rows->index[MIN(position + 2, rows->count - 1)];
    const size_t start = block_start(block, row), end = block_start(block, row + 1);
    const float *scales = ARRAY(encoder, ARRAY_SLOT_SCALE, float);
    const size_t real_size = encoder->kernels->real_size;
    block_prefetch(block, later, later + 1);
    if (!buffer_reserve(&entries->slots, (end - start) * sizeof(uint32_t)) ||
        !buffer_reserve(&entries->values, (end - start) * real_size))
        return;
    uint32_t *slots = (uint32_t *)(entries->slots.bytes + entries->slots.size);
    void *values = entries->values.bytes + entries->values.size;
    size_t count = 0;
    for (size_t entry = start; entry < end; entry++) {
        double x = value_get(PART(block, PART_VALUES, void), block->type, entry);
        size_t slot = input_at(block, start, entry);
        if (slot >= encoder->schema.numbers)
            slot = NONE;
        else if (encoder->slot_of.size)
            slot = keymap_find(&encoder->slot_of, (uint32_t)slot);
        x = encoder->double_precision ? x : (float)x;
        if (slot == NONE)
            continue;
        x *= scales ? scales[slot] : 1;
        slots[count] = (uint32_t)slot;
        real_set(values, real_size, count, x);
        count += fabs(x) > 0;
    }
    entries->slots.size += count * sizeof *slots;
    entries->values.size += count * real_size;
}

void number_pad_free(struct number_pad *pad) {
    buffer_free(&pad->spread);
    buffer_free(&pad->positions);
}
