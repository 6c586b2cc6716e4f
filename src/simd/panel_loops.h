/* Scoring with a row in each lane. A panel holds a few vectors' worth of rows, a column after
 * another. Nothing is then summed or compared across lanes, which is most of the cost of short
 * rows, and a matrix in column order needs no transposing. Column j still goes to sum j % LINE, and
 * the sums are folded in halves, so the bits are those of `score`. */
#pragma once

#include "simd/input_loops.h"

enum {
    PANEL_VECTORS = 2,
    PANEL_ROWS = PANEL_VECTORS * LANES,
    PANEL_SUMS = LINE * PANEL_ROWS /* reals, for one output */
};

/* `count` rows from `top` on and `columns` from `first` on, as they pass through the panels. */
struct strip {
    size_t top, count, first, columns;
    real *panels;
};

INLINE real *panel_column(struct strip strip, size_t row, size_t column) {
    return strip.panels + row / PANEL_ROWS * PANEL_ROWS * strip.columns + column * PANEL_ROWS +
           row % PANEL_ROWS;
}

INLINE vector standardise_column(vector x, struct scaling scaling, size_t column) {
    return standardise(x, broadcast(((const real *)scaling.shift)[column]),
                       broadcast(((const real *)scaling.scale)[column]),
                       broadcast(((const real *)scaling.fill)[column]));
}

INLINE void fill_from_columns(percep_type type, struct dense_rows source, struct scaling scaling,
                              struct strip strip) {
    const size_t size = type_size(type), column_bytes = source.rows * size;
    const size_t ahead = rows_ahead(strip.count * size) * column_bytes;
    const char *end = (const char *)source.values + source.columns * column_bytes;
    for (size_t j = 0, column = strip.first; j < strip.columns; j++, column++) {
        const char *top = (const char *)source.values + column * column_bytes + strip.top * size;
        const char *later = (size_t)(end - top) > ahead ? top + ahead : top;
        for (size_t row = 0; row < strip.count; row += LANES) {
            char room[LANES * sizeof(double)];
            for (size_t byte = 0; byte < LANES * size; byte += LINE_BYTES)
                __builtin_prefetch(later + row * size + byte, 0, TO_SECOND_CACHE);
            const char *at = within(top + row * size, LANES * size, end, room);
            if (scaling.wide && REAL_BYTES == 4) {
                const double *shift = scaling.shift, *scale = scaling.scale, *fill = scaling.fill;
                for (size_t lane = 0; lane < LANES; lane++)
                    panel_column(strip, row, j)[lane] = standardise_wide(
                        value_get(at, type, lane), shift[column], scale[column], fill[column]);
            } else {
                LOAD_CONVERTED(x, vector, LANES, type, at)
                store(panel_column(strip, row, j), standardise_column(x, scaling, column));
            }
        }
        __builtin_prefetch(later + strip.count * size - 1);
    }
}

/* `used` is a constant bound on the columns taken from a square, so that fewer shuffles remain. */
INLINE void fill_square(const real *rows, struct scaling scaling, struct strip strip, size_t row,
                        size_t j, size_t used) {
    vector square[LANES];
    UNROLLED for (size_t lane = 0; lane < LANES; lane++) square[lane] =
        load(rows + (row + lane) * strip.columns + j);
    transpose_square(square);
    UNROLLED for (size_t c = 0; c < used; c++) {
        if (j + c < strip.columns)
            store(panel_column(strip, row, j + c), standardise_column(square[c], scaling, j + c));
    }
}

/* The strip is one panel of whole rows. They are first copied, as reals, to just after it. */
INLINE void fill_from_rows(percep_type type, struct dense_rows source, struct scaling scaling,
                           struct strip strip) {
    const size_t size = type_size(type), row_bytes = source.columns * size;
    const char *top = (const char *)source.values + strip.top * row_bytes;
    const char *end = (const char *)source.values + source.rows * row_bytes;
    real *rows = strip.panels + PANEL_ROWS * strip.columns;
    for (size_t i = 0; i < strip.count * strip.columns; i += LANES) {
        char room[LANES * sizeof(double)];
        for (size_t byte = 0; byte < LANES * size; byte += LINE_BYTES)
            __builtin_prefetch(top + i * size + byte + BYTES_AHEAD, 0, TO_SECOND_CACHE);
        const char *at = within(top + i * size, LANES * size, end, room);
        LOAD_CONVERTED(x, vector, LANES, type, at)
        store(rows + i, x);
    }
    for (size_t j = 0; j < strip.columns; j += LANES) {
        for (size_t row = 0; row < PANEL_ROWS; row += LANES) {
            if (LANES > 4 && strip.columns - j <= 4)
                fill_square(rows, scaling, strip, row, j, LANES < 4 ? LANES : 4);
            else if (LANES > 8 && strip.columns - j <= 8)
                fill_square(rows, scaling, strip, row, j, LANES < 8 ? LANES : 8);
            else
                fill_square(rows, scaling, strip, row, j, LANES);
        }
    }
}

INLINE void fill_panels_of(percep_type type, const struct dense_rows *source,
                           const struct scaling *scaling, const struct strip *strip) {
    if (source->by_column)
        fill_from_columns(type, *source, *scaling, *strip);
    else
        fill_from_rows(type, *source, *scaling, *strip);
}

[[gnu::noinline]] static void fill_panels(const struct dense_rows *source,
                                          const struct scaling *scaling,
                                          const struct strip *strip) {
    if (source->type == PERCEP_FLOAT32)
        fill_panels_of(PERCEP_FLOAT32, source, scaling, strip);
    else if (source->type == PERCEP_FLOAT64)
        fill_panels_of(PERCEP_FLOAT64, source, scaling, strip);
    else
        fill_panels_of(PERCEP_UINT8, source, scaling, strip);
}

/* Adds a panel's products to the sums of a constant number of outputs. */
INLINE void multiply_panel(const real *panel, size_t columns, const real *w, size_t width,
                           size_t outputs, bool resumed, real *sums) {
    for (size_t lane = 0; lane < LINE && lane < columns; lane++) {
        vector totals[PANEL_OUTPUTS][PANEL_VECTORS];
        real *kept = sums + lane * PANEL_ROWS;
#define EACH_TOTAL                                                                                 \
    UNROLLED for (size_t k = 0; k < outputs; k++)                                                  \
        UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++)
#define PRODUCT(j) (load(panel + (j) * PANEL_ROWS + v * LANES) * w[k * width + (j)])
        EACH_TOTAL totals[k][v] = PRODUCT(lane);
        if (resumed) {
            EACH_TOTAL totals[k][v] += load(kept + k * PANEL_SUMS + v * LANES);
        }
        for (size_t j = lane + LINE; j < columns; j += LINE) {
            EACH_TOTAL totals[k][v] += PRODUCT(j);
        }
        EACH_TOTAL store(kept + k * PANEL_SUMS + v * LANES, totals[k][v]);
    }
}

/* Folds the first `count` sums, a constant. The others would add 0, which only turns -0 into 0. */
INLINE vector fold_sums(const real *sums, size_t count) {
    vector parts[LINE];
    UNROLLED for (size_t lane = 0; lane < count; lane++) parts[lane] =
        load(sums + lane * PANEL_ROWS);
    UNROLLED for (size_t half = count / 2; half > 0; half /= 2) {
        UNROLLED for (size_t lane = 0; lane < half; lane++) parts[lane] += parts[lane + half];
    }
    return parts[0] + 0;
}

enum { PANEL_DOUBLES = PANEL_ROWS / DOUBLE_LANES };

/* The best output so far of each row of a panel. `faults` stays 0 while all scores are finite. */
struct leaders {
    doubles scores[PANEL_DOUBLES], outputs[PANEL_DOUBLES], faults;
};

INLINE void finish_output(const struct layer *layer, size_t output, const real *sums,
                          size_t columns, size_t rows, struct leaders *leaders, double *scores) {
    typedef VECTOR_OF(real, DOUBLE_LANES) narrow;
    union {
        vector whole[PANEL_VECTORS];
        narrow parts[PANEL_DOUBLES];
    } dots;
    double found[PANEL_ROWS];
    UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) dots.whole[v] =
        columns <= LINE / 4   ? fold_sums(sums + v * LANES, LINE / 4)
        : columns <= LINE / 2 ? fold_sums(sums + v * LANES, LINE / 2)
                              : fold_sums(sums + v * LANES, LINE);
    doubles total = {};
    UNROLLED for (size_t d = 0; d < PANEL_DOUBLES; d++) {
        doubles score =
            __builtin_convertvector(dots.parts[d], doubles) * layer->factor + layer->bias[output];
        doubles_mask better = score > leaders->scores[d];
        leaders->scores[d] = choose_doubles(better, score, leaders->scores[d]);
        leaders->outputs[d] =
            choose_doubles(better, (double)(int64_t)output - (doubles){}, leaders->outputs[d]);
        total += score;
        store_doubles(found + d * DOUBLE_LANES, score);
    }
    leaders->faults += total * 0;
    if (scores && layer->outputs == 1 && rows == PANEL_ROWS)
        memcpy(scores, found, sizeof found);
    else
        for (size_t row = 0; scores && row < rows; row++)
            scores[row * layer->outputs + output] = found[row];
}

/* Takes one panel of a strip through every output, and after the last strip gives its verdicts. */
static bool score_panel(const struct layer *layer, size_t all_columns, const struct strip *strip,
                        size_t row, real *sums, struct verdicts verdicts) {
    const struct layer shape = *layer;
    const real *panel = panel_column(*strip, row, 0);
    const size_t columns = strip->columns, left = strip->count - row;
    const size_t rows = left < PANEL_ROWS ? left : PANEL_ROWS;
    const bool resumed = strip->first > 0, last = strip->first + columns == all_columns;
    struct leaders leaders = {.faults = {}};
    UNROLLED for (size_t d = 0; d < PANEL_DOUBLES; d++) leaders.scores[d] = (doubles){} - INFINITY;
    for (size_t k = 0, taken = 0; k < shape.outputs; k += taken) {
        const real *w = (const real *)shape.weights + layer_dense_at(&shape, k, strip->first);
        /* Sums that end with this strip all use the same place, which stays in the cache. */
        real *own = resumed || !last ? sums + k * PANEL_SUMS : sums;
        taken = shape.outputs - k < PANEL_OUTPUTS ? shape.outputs - k : PANEL_OUTPUTS;
        UNROLLED for (size_t constant = 1; constant <= PANEL_OUTPUTS; constant++) {
            if (taken == constant)
                multiply_panel(panel, columns, w, shape.width, constant, resumed, own);
        }
        for (size_t i = 0; last && i < taken; i++)
            finish_output(&shape, k + i, own + i * PANEL_SUMS, all_columns, rows, &leaders,
                          verdicts.scores);
    }
    double best[PANEL_ROWS];
    memcpy(best, leaders.outputs, sizeof best);
    for (size_t i = 0; last && verdicts.classes && i < rows; i++)
        verdicts.classes[i] = (int32_t)best[i];
    bool finite = true;
    for (size_t lane = 0; lane < DOUBLE_LANES; lane++)
        finite &= leaders.faults[lane] == 0;
    return finite;
}

static bool score_panels(const struct dense_rows *source, size_t first, size_t count,
                         const struct scaling *scaling, const struct layer *layer, void *room,
                         const struct verdicts *verdicts) {
    const size_t band = source->by_column ? panel_band(source, layer) : PANEL_ROWS;
    const size_t columns = source->columns, outputs = layer->outputs;
    const bool one_strip = columns <= STRIP_COLUMNS;
    real *sums = (real *)room + panel_values(source, layer);
    bool finite = true;
    for (size_t top = 0; top < count; top += band) {
        struct strip strip = {first + top, count - top < band ? count - top : band, 0, 0, room};
        for (; strip.first < columns; strip.first += STRIP_COLUMNS) {
            strip.columns =
                columns - strip.first < STRIP_COLUMNS ? columns - strip.first : STRIP_COLUMNS;
            fill_panels(source, scaling, &strip);
            for (size_t row = 0; row < strip.count; row += PANEL_ROWS)
                finite &= score_panel(
                    layer, columns, &strip, row, one_strip ? sums : sums + row * LINE * outputs,
                    (struct verdicts){verdicts->scores ? verdicts->scores + (top + row) * outputs
                                                       : nullptr,
                                      verdicts->classes ? verdicts->classes + top + row : nullptr});
        }
    }
    return finite;
}

/* Writes `count` rows from `first` on of a matrix of reals in column order to their place in `out`.
 */
static void transpose(const struct dense_rows *source, size_t first, size_t count, void *out) {
    const size_t rows = source->rows, columns = source->columns;
    const size_t whole_rows = count / LANES * LANES, whole_columns = columns / LANES * LANES;
    const real *from = (const real *)source->values + first;
    real *to = (real *)out + first * columns;
    for (size_t j = 0; j < whole_columns; j += LANES) {
        for (size_t i = 0; i < whole_rows; i += LANES) {
            vector square[LANES];
            UNROLLED for (size_t lane = 0; lane < LANES; lane++) {
                __builtin_prefetch(from + (j + lane + LANES) * rows + i, 0, TO_SECOND_CACHE);
                square[lane] = load(from + (j + lane) * rows + i);
            }
            transpose_square(square);
            UNROLLED for (size_t lane = 0; lane < LANES; lane++)
                store(to + (i + lane) * columns + j, square[lane]);
        }
    }
    for (size_t j = 0; j < columns; j++)
        for (size_t i = j < whole_columns ? whole_rows : 0; i < count; i++)
            to[i * columns + j] = from[j * rows + i];
}
