#include "data/repeats.h"

#include "base/keymap.h"
#include "base/sort.h"

/* A set of one row's indices. A cell of another row counts as empty, so it needs no clearing. */
struct seen {
    struct cell {
        size_t row_end, index;
    } *cells;
    size_t mask;
};

static bool ascends(const struct block *block, size_t start, size_t end) {
    const int32_t *indices = PART(block, PART_INDICES, int32_t);
    const int64_t *long_indices = PART(block, PART_INDICES, int64_t);
    int falls = 0;
    for (size_t i = start + 1; block->long_indices && i < end; i++)
        falls |= long_indices[i] <= long_indices[i - 1];
    for (size_t i = start + 1; !block->long_indices && i < end; i++)
        falls |= indices[i] <= indices[i - 1];
    return !falls;
}

static bool make_room(struct seen *seen, size_t entries) {
    enum { CELLS_AN_ENTRY = 8 };
    size_t size = seen->mask + 1;
    while (size < entries * CELLS_AN_ENTRY)
        size *= 2;
    if (seen->cells && size == seen->mask + 1)
        return true;
    free(seen->cells);
    seen->mask = size - 1;
    return NEW(seen->cells, size);
}

static bool repeats_in_row(const struct block *block, size_t start, size_t end, struct seen seen) {
    for (size_t entry = start; entry < end; entry++) {
        const size_t index = block_index(block, entry);
        size_t at = key_hash(index) & seen.mask;
        for (; seen.cells[at].row_end == end; at = (at + 1) & seen.mask)
            if (seen.cells[at].index == index)
                return true;
        seen.cells[at] = (struct cell){end, index};
    }
    return false;
}

/* Rows out of order are common, and sorting each would take longer than training. */
static percep_status find_repeat(const struct block *block, bool *found, percep_error *error) {
    const size_t *starts = PART(block, PART_STARTS, size_t);
    struct seen seen = {};
    for (size_t row = 0; !*found && row < block->rows; row++) {
        if (ascends(block, starts[row], starts[row + 1]))
            continue;
        TRY(need_memory(make_room(&seen, starts[row + 1] - starts[row]), error));
        *found = repeats_in_row(block, starts[row], starts[row + 1], seen);
    }
    free(seen.cells);
    return PERCEP_OK;
}

static void append_merged(struct block *merged, const struct block *block, size_t row,
                          struct buffer *room) {
    const size_t start = block_start(block, row), count = block_start(block, row + 1) - start;
    room->size = 0;
    struct sparse_entry *entries = buffer_extend(room, count * sizeof *entries);
    if (!entries)
        return;
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct sparse_entry){
            (uint32_t)MIN(block_index(block, start + i), UINT32_MAX),
            value_get(PART(block, PART_VALUES, void), block->type, start + i)};
    qsort(entries, count, sizeof *entries, entries_by_index);
    for (size_t i = 0; i < count;) {
        struct sparse_entry sum = entries[i];
        for (i++; i < count && entries[i].index == sum.index; i++)
            sum.value += entries[i].value;
        BUFFER_PUSH(&merged->parts[PART_INDICES], uint32_t, sum.index);
        BUFFER_PUSH(&merged->parts[PART_VALUES], double, sum.value);
    }
    block_end_ragged(merged, PART_STARTS, merged->parts[PART_INDICES].size / sizeof(uint32_t));
}

percep_status repeats_merge(struct block *block, percep_error *error) {
    bool found = false;
    if (block_has(block, PART_INDICES))
        TRY(find_repeat(block, &found, error));
    if (!found)
        return PERCEP_OK;
    struct block merged = {};
    struct buffer room = {};
    for (size_t row = 0; row < block->rows; row++)
        append_merged(&merged, block, row, &room);
    const bool enough = !room.failed && !block_failed(&merged);
    buffer_free(&room);
    static const enum part numbers[] = {PART_VALUES, PART_INDICES, PART_STARTS};
    for (size_t i = 0; enough && i < COUNT_OF(numbers); i++) {
        const struct buffer old = block->parts[numbers[i]];
        block->parts[numbers[i]] = merged.parts[numbers[i]];
        merged.parts[numbers[i]] = old;
        block->type = PERCEP_FLOAT64;
        block->long_indices = false;
    }
    block_free(&merged);
    return need_memory(enough, error);
}
