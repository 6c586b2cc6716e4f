/* Kernels that read the caller's matrix. */
#pragma once

#include "simd/row_loops.h"

#include <math.h>

/* Rows come in random order, so the processor cannot foresee them. This many bytes are asked for
 * ahead of their use: about what it can have in flight. */
enum { BYTES_AHEAD = 3072 };
enum { ROWS_TOGETHER = PARTS <= 2 ? 4 : 1 };

INLINE size_t rows_ahead(size_t row_bytes) {
    return BYTES_AHEAD / (row_bytes + LINE_BYTES) + 1;
}

/* Declares `name` as the `lanes` values of `type` at `source`, converted to `result`. */
#define LOAD_CONVERTED(name, result, lanes, type, source)                                          \
    result name;                                                                                   \
    if ((type) == PERCEP_FLOAT32) {                                                                \
        (name) = __builtin_convertvector(UNALIGNED(float, lanes, source), result);                 \
    } else if ((type) == PERCEP_FLOAT64) {                                                         \
        (name) = __builtin_convertvector(UNALIGNED(double, lanes, source), result);                \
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

INLINE vector standardise(vector x, vector shift, vector scale, vector fill) {
    return choose(x == x, (x - shift) * scale, fill);
}

/* Rounds only after the shift, for columns whose mean dwarfs their spread. */
INLINE real standardise_wide(double x, double shift, double scale, double fill) {
    const double scaled = (x - shift) * scale;
    return (real)(x == x ? scaled : fill);
}

INLINE mask lanes_below(size_t count) {
    mask numbers;
    for (size_t lane = 0; lane < LANES; lane++)
        numbers[lane] = (real_bits)lane;
    return numbers < (real_bits)count;
}

/* What is the same for every row of a call. */
struct scaler {
    struct dense_rows source;
    struct scaling scaling;
    mask tail[PARTS];
    const struct layer *layer; /* for scoring, with `scores` */
    double *scores;
    real *out; /* for storing */
    size_t width;
};

/* A constant number of rows share each load of the scaling and the weights. */
INLINE void scale_line(percep_type type, bool scoring, const struct scaler *job, size_t rows,
                       const char *const *lines, size_t j, bool masked, size_t first,
                       vector sums[][PARTS]) {
    UNROLLED for (size_t p = 0; p < PARTS; p++) {
        const size_t column = j + p * LANES;
        const vector shift = load((const real *)job->scaling.shift + column),
                     scale = load((const real *)job->scaling.scale + column),
                     fill = load((const real *)job->scaling.fill + column);
        const vector w = scoring ? load((const real *)job->layer->weights + column) : (vector){};
        UNROLLED for (size_t r = 0; r < rows; r++) {
            LOAD_CONVERTED(x, vector, LANES, type, lines[r] + p * LANES * type_size(type))
            x = standardise(x, shift, scale, fill);
            x = masked ? (vector)((mask)x & job->tail[p]) : x;
            if (scoring)
                sums[r][p] += w * x;
            else
                store(job->out + (first + r) * job->width + column, x);
        }
    }
}

/* Takes a constant number of `rows`, and meanwhile fetches as many `later` ones. Their results go
 * to place `first` on. */
INLINE void scale_some(percep_type type, bool scoring, const struct scaler *job, size_t count,
                       const size_t *rows, const size_t *later, size_t first) {
    const size_t size = type_size(type), columns = job->source.columns, row_bytes = columns * size;
    const size_t whole = columns / LINE * LINE;
    const char *values = job->source.values, *end = values + job->source.rows * row_bytes;
    const char *lines[ROWS_TOGETHER], *next[ROWS_TOGETHER];
    vector sums[ROWS_TOGETHER][PARTS];
#define EACH_ROW UNROLLED for (size_t r = 0; r < count; r++)
    EACH_ROW {
        lines[r] = values + rows[r] * row_bytes;
        next[r] = values + later[r] * row_bytes;
        UNROLLED for (size_t p = 0; p < PARTS; p++) sums[r][p] = (vector){};
    }
    for (size_t j = 0; j < whole; j += LINE) {
        EACH_ROW for (size_t byte = 0; byte < LINE * size; byte += LINE_BYTES)
            __builtin_prefetch(next[r] + j * size + byte, 0, TO_SECOND_CACHE);
        scale_line(type, scoring, job, count, lines, j, false, first, sums);
        EACH_ROW lines[r] += LINE * size;
    }
    EACH_ROW __builtin_prefetch(next[r] + row_bytes - 1);
    if (whole < columns) {
        char room[ROWS_TOGETHER][LINE * sizeof(double)];
        EACH_ROW {
            __builtin_prefetch(next[r] + whole * size);
            lines[r] = within(lines[r], LINE * size, end, room[r]);
        }
        scale_line(type, scoring, job, count, lines, whole, true, first, sums);
    }
    if (scoring) {
        real totals[ROWS_TOGETHER];
        fold_lines(sums, count, totals);
        EACH_ROW job->scores[first + r] = totals[r] * job->layer->factor + job->layer->bias[0];
    }
}

/* Scales each row and either scores it or stores it. */
INLINE void scale_rows_of(percep_type type, bool scoring, struct scaler job, const size_t *rows,
                          size_t count) {
    const size_t rest = job.source.columns % LINE;
    const size_t ahead = (rows_ahead(job.source.columns * type_size(type)) + ROWS_TOGETHER - 1) /
                         ROWS_TOGETHER * ROWS_TOGETHER;
    UNROLLED for (size_t p = 0; p < PARTS; p++) job.tail[p] =
        lanes_below(rest > p * LANES ? rest - p * LANES : 0);
    size_t i = 0;
    for (; i + ROWS_TOGETHER <= count; i += ROWS_TOGETHER)
        scale_some(type, scoring, &job, ROWS_TOGETHER, rows + i,
                   rows + (i + ahead + ROWS_TOGETHER <= count ? i + ahead : i), i);
    for (; ROWS_TOGETHER > 1 && i < count; i++)
        scale_some(type, scoring, &job, 1, rows + i, rows + i, i);
}

INLINE void scale_rows_as(bool scoring, struct scaler job, const size_t *rows, size_t count) {
    if (job.source.type == PERCEP_FLOAT32)
        scale_rows_of(PERCEP_FLOAT32, scoring, job, rows, count);
    else if (job.source.type == PERCEP_FLOAT64)
        scale_rows_of(PERCEP_FLOAT64, scoring, job, rows, count);
    else
        scale_rows_of(PERCEP_UINT8, scoring, job, rows, count);
}

static void scale_rows_wide(struct dense_rows source, const size_t *rows, struct scaling scaling,
                            struct tile tile) {
    const double *shift = scaling.shift, *scale = scaling.scale, *fill = scaling.fill;
    const size_t row_bytes = source.columns * type_size(source.type), ahead = rows_ahead(row_bytes);
    const char *values = source.values;
    for (size_t i = 0; i < tile.rows; i++) {
        real *restrict out = (real *)tile.dense + i * tile.width;
        const char *row = values + rows[i] * row_bytes;
        const char *later = values + rows[i + ahead < tile.rows ? i + ahead : i] * row_bytes;
        for (size_t byte = 0; byte < row_bytes && byte < BYTES_AHEAD; byte += LINE_BYTES)
            __builtin_prefetch(later + byte);
        for (size_t j = 0; j < source.columns; j++)
            out[j] = standardise_wide(value_get(row, source.type, j), shift[j], scale[j], fill[j]);
    }
}

static void scale_rows(const struct dense_rows *source, const size_t *rows,
                       const struct scaling *scaling, struct tile *tile) {
    if (scaling->wide && REAL_BYTES == 4)
        scale_rows_wide(*source, rows, *scaling, *tile);
    else
        scale_rows_as(false,
                      (struct scaler){*source, *scaling, .out = tile->dense, .width = tile->width},
                      rows, tile->rows);
}

static void score_source(const struct dense_rows *source, const size_t *rows, size_t count,
                         const struct scaling *scaling, const struct layer *layer, void *room,
                         double *scores) {
    const struct layer copy = *layer;
    const size_t row_bytes = source->columns * type_size(source->type);
    if (copy.outputs == 1 && !scaling->wide) {
        scale_rows_as(true, (struct scaler){*source, *scaling, .layer = &copy, .scores = scores},
                      rows, count);
        return;
    }
    for (size_t i = 0; i < count; i += SOURCE_ROWS) {
        struct tile tile = {.rows = count - i < SOURCE_ROWS ? count - i : SOURCE_ROWS,
                            .width = copy.width,
                            .dense = room};
        scale_rows(source, rows + i, scaling, &tile);
        const char *next = (const char *)source->values + (rows[i + tile.rows - 1] + 1) * row_bytes;
        score_tile_before(&copy, &tile, scores + i * copy.outputs,
                          &(struct upcoming){next, next + SOURCE_ROWS * row_bytes});
    }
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
    const doubles zero = {};
    for (size_t first = 0; first < count; first += STRIP_ROWS) {
        const size_t last = first + STRIP_ROWS < count ? first + STRIP_ROWS : count;
        for (size_t j = 0; j < columns; j += DOUBLE_LANES) {
            doubles pivot = load_doubles(sums.pivot + j), present = load_doubles(sums.count + j);
            doubles sum = load_doubles(sums.sum + j), squares = load_doubles(sums.squares + j);
            doubles low = load_doubles(sums.low + j), high = load_doubles(sums.high + j);
            doubles zeros = load_doubles(sums.zeros + j);
            for (size_t i = first; i < last; i++) {
                char room[DOUBLE_LANES * sizeof(double)];
                const char *at = values + rows[i] * row_bytes + j * size;
                __builtin_prefetch(at + ahead * row_bytes, 0, TO_SECOND_CACHE);
                at = within(at, DOUBLE_LANES * size, end, room);
                LOAD_CONVERTED(x, doubles, DOUBLE_LANES, type, at)
                low = choose_doubles(x < low, x, low);
                high = choose_doubles(x > high, x, high);
                zeros += choose_doubles(x == zero, zero + 1, zero);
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
            store_doubles(sums.zeros + j, zeros);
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

/* Whole lines are copied, past the end of a row too, so that each row has one unforeseeable branch.
 * The next row overwrites the excess. */
INLINE bool copy_rows_of(percep_type type, size_t index_size, struct sparse_rows source,
                         const size_t *rows, size_t slots, struct tile tile) {
    enum { ROWS_AHEAD = 6 };
    const size_t size = type_size(type), *starts = source.starts;
    const char *values = source.values, *values_end = values + starts[source.rows] * size;
    const char *indices = source.indices, *indices_end = indices + starts[source.rows] * index_size;
    size_t filled = tile.starts[0];
    for (size_t i = 0; i < tile.rows; i++) {
        __builtin_prefetch(starts + rows[i + 2 * ROWS_AHEAD < tile.rows ? i + 2 * ROWS_AHEAD : i]);
        const size_t start = starts[rows[i]], count = starts[rows[i] + 1] - start;
        const size_t later = starts[rows[i + ROWS_AHEAD < tile.rows ? i + ROWS_AHEAD : i]];
        size_t j = 0;
        for (; j < count; j += LINE) {
            char room[LINE * sizeof(double)];
            __builtin_prefetch(values + (later + j) * size, 0, TO_SECOND_CACHE);
            __builtin_prefetch(indices + (later + j) * index_size, 0, TO_SECOND_CACHE);
            const char *line = within(values + (start + j) * size, LINE * size, values_end, room);
            UNROLLED for (size_t p = 0; p < PARTS; p++) {
                LOAD_CONVERTED(x, vector, LANES, type, line + p * LANES * size)
                store((real *)tile.values + filled + j + p * LANES, choose(x == x, x, (vector){}));
            }
            line = within(indices + (start + j) * index_size, LINE * index_size, indices_end, room);
            if (index_size == sizeof(uint32_t))
                memcpy(tile.slots + filled + j, line, LINE * sizeof(uint32_t));
            for (size_t lane = 0; index_size > sizeof(uint32_t) && lane < LINE; lane++) {
                uint64_t index = 0;
                memcpy(&index, line + lane * index_size, sizeof index);
                tile.slots[filled + j + lane] = index >> 32 ? UINT32_MAX : (uint32_t)index;
            }
        }
        __builtin_prefetch(values + (later + j) * size, 0, TO_SECOND_CACHE);
        __builtin_prefetch(indices + (later + j) * index_size, 0, TO_SECOND_CACHE);
        tile.starts[i + 1] = filled += count;
    }
    uint32_t highest = 0;
    for (size_t entry = tile.starts[0]; entry < filled; entry++)
        highest = tile.slots[entry] > highest ? tile.slots[entry] : highest;
    return highest < slots;
}

INLINE bool copy_rows_with(size_t index_size, const struct sparse_rows *source, const size_t *rows,
                           size_t slots, struct tile *tile) {
    if (source->type == PERCEP_FLOAT32)
        return copy_rows_of(PERCEP_FLOAT32, index_size, *source, rows, slots, *tile);
    if (source->type == PERCEP_FLOAT64)
        return copy_rows_of(PERCEP_FLOAT64, index_size, *source, rows, slots, *tile);
    return copy_rows_of(PERCEP_UINT8, index_size, *source, rows, slots, *tile);
}

static bool copy_rows(const struct sparse_rows *source, const size_t *rows, size_t slots,
                      struct tile *tile) {
    return source->long_indices ? copy_rows_with(sizeof(uint64_t), source, rows, slots, tile)
                                : copy_rows_with(sizeof(uint32_t), source, rows, slots, tile);
}

static bool any_zero(const void *values, size_t count) {
    real_bits found = 0;
    for (size_t i = 0; i < count; i++)
        found |= ((const real *)values)[i] == 0;
    return found;
}

static void scale_entries(const uint32_t *slots, void *values, size_t count, const float *scales,
                          size_t scale_count, uint32_t *unscaled) {
    real *x = values;
    size_t i = 0;
    for (; i + WORD_ENTRIES <= count; i += WORD_ENTRIES) {
        mask bits = {};
        if (outgrows_cache(scale_count * sizeof *scales))
            fetch_later(scales, sizeof *scales, slots, i, i + WORD_ENTRIES, count);
        for (size_t p = 0; p < WORD_ENTRIES; p += LANES) {
#define SCALE(lane) scales[slots[i + p + (lane)]]
#define BIT(lane) (real_bits)(1U << (p + (lane)))
            const vector scale = {EACH_LANE(SCALE)};
            store(x + i + p, choose(scale == 0, scale, load(x + i + p) * scale));
            bits |= (scale == 0) & (mask){EACH_LANE(BIT)};
        }
        uint32_t word = 0;
        for (size_t lane = 0; lane < LANES; lane++)
            word |= (uint32_t)bits[lane];
        unscaled[i / WORD_ENTRIES] = word;
    }
    for (unscaled[i / WORD_ENTRIES] = 0; i < count; i++) {
        x[i] = scales[slots[i]] == 0 ? 0 : x[i] * scales[slots[i]];
        unscaled[i / WORD_ENTRIES] |= (uint32_t)(scales[slots[i]] == 0) << i % WORD_ENTRIES;
    }
}

INLINE uint32_t hash_values_of(const void *values, percep_type type, size_t start, size_t count) {
    uint32_t sum = 0, odd = 1;
    for (size_t j = start; j < start + count; j++, odd += 2) {
        const real value = (real)value_get(values, type, j) + 0;
        real_bits all = 0;
        __builtin_memcpy(&all, &value, sizeof all);
        const uint32_t bits = (uint32_t)(REAL_BYTES == 4 ? all : all ^ (all >> (4 * REAL_BYTES)));
        sum += (bits ^ (bits >> 15)) * odd;
    }
    return sum;
}

static uint32_t hash_values(const void *values, percep_type type, size_t start, size_t count) {
    if (type == PERCEP_FLOAT32)
        return hash_values_of(values, PERCEP_FLOAT32, start, count);
    return type == PERCEP_FLOAT64 ? hash_values_of(values, PERCEP_FLOAT64, start, count)
                                  : hash_values_of(values, PERCEP_UINT8, start, count);
}
