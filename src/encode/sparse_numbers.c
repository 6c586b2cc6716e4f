#include "encode/sparse_numbers.h"

#include <math.h>

static bool taken_as_they_are(const struct number_scaler *scaler, const struct block *block) {
    return !block->columns && !scaler->slot_of.size && !scaler->base.arrays[ARRAY_SLOT_SCALE].size;
}

bool numbers_borrow(const struct number_scaler *scaler, const struct rows *rows,
                    struct tile *tile) {
    const struct block *block = rows->block;
    const size_t first = rows->index[0];
    if (!scaler->base.slots || !taken_as_they_are(scaler, block) || block->long_indices ||
        type_size(block->type) != scaler->base.simd->real_size || !rows_are_neighbours(rows))
        return false;
    *tile = (struct tile){.rows = rows->count,
                          .starts = PART(block, PART_STARTS, size_t) + first,
                          .slots = PART(block, PART_INDICES, uint32_t),
                          .values = PART(block, PART_VALUES, void)};
    /* An index is in range if neither it nor its distance from the last has the top bit set. */
    const uint32_t last = (uint32_t)scaler->base.slots - 1, *slots = tile->slots;
    uint32_t bits = 0;
    for (size_t entry = tile->starts[0], end = tile->starts[rows->count]; entry < end; entry++)
        bits |= slots[entry] | (last - slots[entry]);
    return slots && !(bits >> 31);
}

/* These two append the inputs as they are, for slots. */
static bool append_dense(const struct number_scaler *scaler, const struct rows *rows,
                         struct entries *entries, size_t *ends) {
    const struct block *block = rows->block;
    for (size_t i = 0; i < rows->count; i++) {
        for (size_t j = 0; j < block->columns; j++) {
            double x = value_get(PART(block, PART_VALUES, void), block->type,
                                 rows->index[i] * block->columns + j);
            if (fabs(x) > 0)
                entries_add(entries, scaler->base.simd->real_size, j, x);
        }
        ends[i + 1] = entries->slots.size / sizeof(uint32_t);
    }
    return entries_reserve(entries, 0, 0);
}

static bool append_sparse(const struct number_scaler *scaler, const struct rows *rows,
                          struct entries *entries, size_t *ends, bool *in_range) {
    const struct block *block = rows->block;
    const size_t *starts = PART(block, PART_STARTS, size_t);
    size_t count = LINE_BYTES;
    for (size_t i = 0; i < rows->count; i++)
        count += starts[rows->index[i] + 1] - starts[rows->index[i]];
    if (!entries_reserve(entries, count, scaler->base.simd->real_size))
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
    *in_range = scaler->base.simd->copy_rows(&source, rows->index, scaler->base.slots, &tile);
    entries->slots.size = ends[rows->count] * sizeof(uint32_t);
    entries->values.size = ends[rows->count] * scaler->base.simd->real_size;
    return true;
}

static void find_slots(const struct number_scaler *scaler, uint32_t *slots, void *values,
                       size_t count) {
    enum { AHEAD = 16 };
    const struct keymap slot_of = scaler->slot_of;
    const size_t known = scaler->base.slots, real_size = scaler->base.simd->real_size;
    for (size_t i = 0; i < count; i++) {
        if (slot_of.size && i + AHEAD < count)
            __builtin_prefetch(&slot_of.cells[keymap_home(&slot_of, slots[i + AHEAD])]);
        const size_t slot = slot_of.size ? keymap_find(&slot_of, slots[i]) : slots[i];
        slots[i] = slot < known ? (uint32_t)slot : 0;
        if (slot >= known)
            real_set(values, real_size, i, 0);
    }
}

/* The entries with a scale of 0 are those of dense columns. They are read again from the block,
 * where a missing value is still NaN and a double is not yet rounded. */
static void densify_unscaled(const struct number_scaler *scaler, const struct rows *rows,
                             const size_t *ends, const uint32_t *unscaled,
                             struct densified *densified) {
    const struct block *block = rows->block;
    const struct keymap column_of = scaler->column_of;
    size_t i = 0, to_entry = block_start(block, rows->index[0]) - ends[0];
    for (size_t word = 0; word <= (ends[rows->count] - ends[0]) / WORD_ENTRIES; word++) {
        for (uint32_t bits = unscaled[word]; bits; bits &= bits - 1) {
            const size_t place = ends[0] + word * WORD_ENTRIES + (size_t)__builtin_ctz(bits);
            while (place >= ends[i + 1]) {
                i++;
                to_entry = block_start(block, rows->index[i]) - ends[i];
            }
            const size_t input = block_index(block, place + to_entry);
            const size_t column =
                input > UINT32_MAX ? NONE : keymap_find(&column_of, (uint32_t)input);
            if (column != NONE)
                densified_add(
                    densified->value_room.bytes, block->type, i * column_of.size + column,
                    value_get(PART(block, PART_VALUES, void), block->type, place + to_entry));
        }
    }
}

/* A stored 0, a missing value and an unseen index must all be the same as no entry. They are rare,
 * so they are taken out afterwards. */
static void drop_zeros(struct entries *entries, size_t real_size, size_t *ends, size_t rows) {
    uint32_t *slots = (uint32_t *)entries->slots.bytes;
    size_t kept = ends[0];
    for (size_t row = 0, i = kept; row < rows; ends[++row] = kept) {
        for (const size_t end = ends[row + 1]; i < end; i++) {
            const double x = real_get(entries->values.bytes, real_size, i);
            slots[kept] = slots[i];
            real_set(entries->values.bytes, real_size, kept, x);
            kept += x != 0;
        }
    }
    entries->slots.size = kept * sizeof *slots;
    entries->values.size = kept * real_size;
}

bool numbers_encode(const struct number_scaler *scaler, const struct rows *rows,
                    struct entries *entries, size_t *ends, struct buffer *unscaled,
                    struct densified *densified) {
    const struct simd *simd = scaler->base.simd;
    bool in_range = true;
    densified->rows.rows = 0;
    if (!(rows->block->columns ? append_dense(scaler, rows, entries, ends)
                               : append_sparse(scaler, rows, entries, ends, &in_range)))
        return false;
    uint32_t *slots = (uint32_t *)entries->slots.bytes + ends[0];
    void *values = entries->values.bytes + ends[0] * simd->real_size;
    if (scaler->slot_of.size || !in_range)
        find_slots(scaler, slots, values, ends[rows->count] - ends[0]);
    const bool zeros = simd->any_zero(values, ends[rows->count] - ends[0]);
    if (zeros)
        drop_zeros(entries, simd->real_size, ends, rows->count);
    if (!scaler->base.arrays[ARRAY_SLOT_SCALE].size)
        return true;
    const size_t count = ends[rows->count] - ends[0];
    if (!buffer_reserve(unscaled, (count / WORD_ENTRIES + 1) * sizeof(uint32_t)))
        return false;
    simd->scale_entries(slots, values, count, ARRAY(&scaler->base, ARRAY_SLOT_SCALE, float),
                        scaler->base.slots, (uint32_t *)unscaled->bytes);
    if (rows->block->columns || zeros || !scaler->base.columns)
        return true;
    if (!densified_open(densified, scaler, rows->block, rows->count))
        return false;
    densify_unscaled(scaler, rows, ends, (const uint32_t *)unscaled->bytes, densified);
    return true;
}
