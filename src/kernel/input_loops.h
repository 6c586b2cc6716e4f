/* Kernels that read the caller's matrix. */
#pragma once

#include "kernel/vector.h"

#include <math.h>

/* Rows come in random order, so the processor cannot foresee them. This many bytes are asked for
 * ahead of their use: about what it can have in flight. */
enum { BYTES_AHEAD = 2048 };

INLINE size_t rows_ahead(size_t row_bytes) {
    return BYTES_AHEAD / (row_bytes + LINE_BYTES) + 1;
}

/* Declares `name` as the `lanes` values of `type` at `source`, converted to `result`. */
#define LOAD_CONVERTED(name, result, lanes, type, source)                                          \
    result name;                                                                                   \
    if ((type) == PERCEP_FLOAT32) {                                                                \
        VECTOR_OF(float, lanes) raw;                                                               \
        memcpy(&raw, source, sizeof raw);                                                          \
        (name) = __builtin_convertvector(raw, result);                                             \
    } else if ((type) == PERCEP_FLOAT64) {                                                         \
        VECTOR_OF(double, lanes) raw;                                                              \
        memcpy(&raw, source, sizeof raw);                                                          \
        (name) = __builtin_convertvector(raw, result);                                             \
    } else {                                                                                       \
        int32_t widened[lanes];                                                                    \
        VECTOR_OF(int32_t, lanes) raw;                                                             \
        for (size_t lane = 0; lane < (lanes); lane++)                                              \
            widened[lane] = ((const uint8_t *)(source))[lane];                                     \
        memcpy(&raw, widened, sizeof raw);                                                         \
        (name) = __builtin_convertvector(raw, result);                                             \
    }

/* A vector's worth of bytes at `source`. Reading on into the next row is harmless, as those lanes
 * are dropped; only at the end of the matrix is a copy in `room` needed. */
INLINE const char *within(const char *source, size_t bytes, const char *end, char *room) {
    if (__builtin_expect((size_t)(end - source) >= bytes, 1))
        return source;
    memset(room, 0, bytes);
    return memcpy(room, source, (size_t)(end - source));
}

INLINE vector scale_vector(const char *source, percep_type type, struct scaling scaling,
                           size_t column) {
    LOAD_CONVERTED(x, vector, LANES, type, source)
    vector scaled = (x - load((const real *)scaling.shift + column)) *
                    load((const real *)scaling.scale + column);
    return choose(x == x, scaled, load((const real *)scaling.fill + column));
}

INLINE void scale_rows_of(percep_type type, const struct dense_rows *source, const size_t *rows,
                          struct scaling scaling, struct tile *tile) {
    const size_t size = type_size(type), columns = source->columns, row_bytes = columns * size;
    const size_t whole = columns / LANES * LANES, ahead = rows_ahead(row_bytes);
    const size_t count = tile->rows, width = tile->width;
    const char *values = source->values, *end = values + source->rows * row_bytes;
    mask tail;
    for (size_t lane = 0; lane < LANES; lane++)
        tail[lane] = whole + lane < columns ? -1 : 0;
    real *out = tile->dense;
    for (size_t i = 0; i < count; i++, out += width) {
        const char *row = values + rows[i] * row_bytes;
        const char *later = values + rows[i + ahead < count ? i + ahead : i] * row_bytes;
        for (size_t j = 0; j < whole; j += LANES) {
            for (size_t byte = 0; byte < LANES * size; byte += LINE_BYTES)
                __builtin_prefetch(later + j * size + byte);
            store(out + j, scale_vector(row + j * size, type, scaling, j));
        }
        __builtin_prefetch(later + row_bytes - 1);
        if (whole < columns) {
            char room[LANES * sizeof(double)];
            __builtin_prefetch(later + whole * size);
            const char *last = within(row + whole * size, LANES * size, end, room);
            store(out + whole, (vector)((mask)scale_vector(last, type, scaling, whole) & tail));
        }
    }
}

/* Rounds only after the shift, for columns whose mean dwarfs their spread. */
static void scale_rows_wide(const struct dense_rows *source, const size_t *rows,
                            const struct scaling *scaling, struct tile *tile) {
    const double *shift = scaling->shift, *scale = scaling->scale, *fill = scaling->fill;
    for (size_t i = 0; i < tile->rows; i++) {
        real *out = (real *)tile->dense + i * tile->width;
        for (size_t j = 0; j < source->columns; j++) {
            double x = value_get(source->values, source->type, rows[i] * source->columns + j);
            out[j] = (real)(isnan(x) ? fill[j] : (x - shift[j]) * scale[j]);
        }
    }
}

static void scale_rows(const struct dense_rows *source, const size_t *rows,
                       const struct scaling *scaling, struct tile *tile) {
    if (scaling->wide && REAL_BYTES == 4)
        scale_rows_wide(source, rows, scaling, tile);
    else if (source->type == PERCEP_FLOAT32)
        scale_rows_of(PERCEP_FLOAT32, source, rows, *scaling, tile);
    else if (source->type == PERCEP_FLOAT64)
        scale_rows_of(PERCEP_FLOAT64, source, rows, *scaling, tile);
    else
        scale_rows_of(PERCEP_UINT8, source, rows, *scaling, tile);
}

/* A strip of columns is summed in registers over a few rows, which stay in the cache for the next
 * strip. Each column's values are added in row order, whatever the vector width. */
INLINE void sum_columns_of(percep_type type, const struct dense_rows *source, const size_t *rows,
                           size_t count, struct column_sums sums) {
    enum { STRIP_ROWS = 8 };
    typedef VECTOR_OF(real, DOUBLE_LANES) rounded;
    const size_t size = type_size(type), columns = source->columns, row_bytes = columns * size;
    const char *values = source->values, *end = values + source->rows * row_bytes;
    const size_t ahead = rows_ahead(row_bytes) + STRIP_ROWS;
    const doubles zero = {0};
    for (size_t first = 0; first < count; first += STRIP_ROWS) {
        const size_t last = first + STRIP_ROWS < count ? first + STRIP_ROWS : count;
        for (size_t j = 0; j < columns; j += DOUBLE_LANES) {
            doubles pivot = load_doubles(sums.pivot + j), present = load_doubles(sums.count + j);
            doubles sum = load_doubles(sums.sum + j), squares = load_doubles(sums.squares + j);
            doubles low = load_doubles(sums.low + j), high = load_doubles(sums.high + j);
            for (size_t i = first; i < last; i++) {
                char room[DOUBLE_LANES * sizeof(double)];
                const char *at = values + rows[i] * row_bytes + j * size;
                __builtin_prefetch(at + ahead * row_bytes);
                at = within(at, DOUBLE_LANES * size, end, room);
                LOAD_CONVERTED(x, doubles, DOUBLE_LANES, type, at)
                low = choose_doubles(x < low, x, low);
                high = choose_doubles(x > high, x, high);
                if (type == PERCEP_FLOAT64)
                    x = __builtin_convertvector(__builtin_convertvector(x, rounded), doubles);
                doubles_mask known = x == x;
                doubles offset = choose_doubles(known, x - pivot, zero);
                present += choose_doubles(known, zero + 1, zero);
                sum += offset;
                squares += offset * offset;
            }
            store_doubles(sums.count + j, present);
            store_doubles(sums.sum + j, sum);
            store_doubles(sums.squares + j, squares);
            store_doubles(sums.low + j, low);
            store_doubles(sums.high + j, high);
        }
    }
}

static void sum_columns(const struct dense_rows *source, const size_t *rows, size_t count,
                        const struct column_sums *sums) {
    if (source->type == PERCEP_FLOAT32)
        sum_columns_of(PERCEP_FLOAT32, source, rows, count, *sums);
    else if (source->type == PERCEP_FLOAT64)
        sum_columns_of(PERCEP_FLOAT64, source, rows, count, *sums);
    else
        sum_columns_of(PERCEP_UINT8, source, rows, count, *sums);
}

INLINE void convert_from(percep_type type, const void *restrict source, size_t count,
                         real *restrict out) {
    for (size_t i = 0; i < count; i++) {
        real x = (real)value_get(source, type, i);
        out[i] = x == x ? x : 0;
    }
}

static void convert(const void *source, percep_type type, size_t count, void *out) {
    if (type == PERCEP_FLOAT32)
        convert_from(PERCEP_FLOAT32, source, count, out);
    else if (type == PERCEP_FLOAT64)
        convert_from(PERCEP_FLOAT64, source, count, out);
    else
        convert_from(PERCEP_UINT8, source, count, out);
}
