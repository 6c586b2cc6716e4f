#include "encode/densify.h"

enum { DENSIFIED_BYTES = 24 << 10, LEAST_ROWS = 4, ROWS_AHEAD = 3 };

static percep_type type_for(const struct block *block) {
    return block->type == PERCEP_UINT8 ? PERCEP_FLOAT32 : block->type;
}

bool densified_open(struct densified *densified, const struct number_scaler *scaler,
                    const struct block *block, size_t count) {
    for (size_t i = densified->position_room.size / sizeof(size_t); i < count; i++)
        BUFFER_PUSH(&densified->position_room, size_t, i);
    densified->value_room.size = 0;
    void *values = buffer_extend(&densified->value_room,
                                 count * scaler->base.columns * type_size(type_for(block)));
    if (!values || densified->position_room.failed)
        return false;
    memset(values, 0, densified->value_room.size);
    densified->rows =
        (struct dense_rows){values, type_for(block), count, scaler->base.columns, false};
    densified->positions = (const size_t *)densified->position_room.bytes;
    return true;
}

void densified_free(struct densified *densified) {
    buffer_free(&densified->value_room);
    buffer_free(&densified->position_room);
}

/* The processor fetches rows in order by itself. */
static inline void fetch_ahead(const struct rows *rows, size_t position) {
    if (rows->fetched || position + ROWS_AHEAD >= rows->count)
        return;
    const size_t later = rows->index[position + ROWS_AHEAD];
    if (later - rows->index[position] > 2 * (size_t)ROWS_AHEAD)
        block_prefetch(rows->block, later, later + 1);
}

/* `column_of` is null if each input is its column. */
[[gnu::always_inline]] static inline void densify_sparse(struct densified *densified,
                                                         const struct rows *rows, percep_type type,
                                                         bool long_indices,
                                                         const struct keymap *column_of) {
    const void *values = PART(rows->block, PART_VALUES, void),
               *indices = PART(rows->block, PART_INDICES, void);
    const size_t *starts = PART(rows->block, PART_STARTS, size_t),
                 columns = densified->rows.columns;
    void *out = densified->value_room.bytes;
    for (size_t i = 0; i < densified->rows.rows; i++) {
        fetch_ahead(rows, i);
        for (size_t entry = starts[rows->index[i]], end = starts[rows->index[i] + 1]; entry < end;
             entry++) {
            size_t column = long_indices ? ((const size_t *)indices)[entry]
                                         : ((const uint32_t *)indices)[entry];
            if (column_of)
                column = column > UINT32_MAX ? NONE : keymap_find(column_of, (uint32_t)column);
            if (column < columns)
                densified_add(out, type, i * columns + column, value_get(values, type, entry));
        }
    }
}

static void densify_rows(struct densified *densified, const struct number_scaler *scaler,
                         const struct rows *rows) {
    const struct block *block = rows->block;
    const struct keymap column_of = scaler->column_of;
    const bool usual = scaler_all_dense(scaler) && !block->long_indices;
    if (block->columns)
        for (size_t i = 0; i < densified->rows.rows; i++)
            for (size_t j = 0; j < column_of.size; j++)
                densified_add(
                    densified->value_room.bytes, block->type, i * column_of.size + j,
                    value_get(PART(block, PART_VALUES, void), block->type,
                              rows->index[i] * block->columns + keymap_keys(&column_of)[j]));
    else if (usual && block->type == PERCEP_FLOAT32)
        densify_sparse(densified, rows, PERCEP_FLOAT32, false, nullptr);
    else if (usual && block->type == PERCEP_FLOAT64)
        densify_sparse(densified, rows, PERCEP_FLOAT64, false, nullptr);
    else
        densify_sparse(densified, rows, block->type, block->long_indices,
                       scaler_all_dense(scaler) ? nullptr : &column_of);
}

bool densify(struct densified *densified, const struct number_scaler *scaler, struct rows *rows,
             struct dense_rows *dense) {
    const struct block *block = rows->block;
    if (block->columns && scaler_all_dense(scaler)) {
        *dense = block_dense(block, false);
        return true;
    }
    const size_t row_bytes = scaler->base.columns * type_size(type_for(block));
    if (!densified_open(densified, scaler, block,
                        MIN(rows->count, MAX(DENSIFIED_BYTES / row_bytes, LEAST_ROWS))))
        return false;
    densify_rows(densified, scaler, rows);
    *dense = densified->rows;
    rows->index = densified->positions;
    rows->count = densified->rows.rows;
    return true;
}
