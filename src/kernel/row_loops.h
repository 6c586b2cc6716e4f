/* Kernels between a layer's weights and encoded rows. */
#pragma once

#include "kernel/vector.h"

#include <math.h>

/* As many sums at once as the registers hold. */
enum {
    OUTPUTS_AT_ONCE = PARTS == 2 ? 3 : 4,
    ROWS_AT_ONCE = PARTS == 1   ? 4
                   : PARTS == 2 ? 2
                                : 1,
    SPARSE_VECTORS_AT_ONCE = PARTS > 8 ? PARTS : 8,
};

INLINE const real *dense_row(const struct tile *tile, size_t row) {
    return (const real *)tile->dense + row * tile->width;
}

/* Bytes that will be needed next. Asking for them between products keeps memory busy meanwhile. */
struct upcoming {
    const char *at, *end;
};

/* Dot products of `rows` rows with `outputs` outputs; both counts are constants. */
INLINE void dense_dots(const real *w, size_t outputs, const real *x, size_t rows, size_t width,
                       double *dots, size_t dots_per_row, struct upcoming *upcoming) {
    vector sums[ROWS_AT_ONCE][OUTPUTS_AT_ONCE][PARTS];
    UNROLLED for (size_t r = 0; r < rows; r++) {
        UNROLLED for (size_t k = 0; k < outputs; k++) {
            UNROLLED for (size_t p = 0; p < PARTS; p++) sums[r][k][p] = (vector){0};
        }
    }
    for (size_t j = 0; j < width; j += LINE) {
        if (upcoming && upcoming->at < upcoming->end) {
            UNROLLED for (size_t line = 0; line < (rows + 1) / 2; line++) {
                __builtin_prefetch(upcoming->at, 0, 2);
                upcoming->at += LINE_BYTES;
            }
        }
        UNROLLED for (size_t r = 0; r < rows; r++) {
            UNROLLED for (size_t k = 0; k < outputs; k++) {
                UNROLLED for (size_t p = 0; p < PARTS; p++) sums[r][k][p] +=
                    load(w + k * width + j + p * LANES) * load(x + r * width + j + p * LANES);
            }
        }
    }
    UNROLLED for (size_t r = 0; r < rows; r++) {
        UNROLLED for (size_t k = 0; k < outputs; k++) dots[r * dots_per_row + k] = fold(sums[r][k]);
    }
}

INLINE void dense_scores(const struct layer *layer, const real *x, size_t rows, double *dots,
                         struct upcoming *upcoming) {
    const real *w = layer->weights;
    const size_t width = layer->width, outputs = layer->outputs;
    size_t k = 0;
    for (; k + OUTPUTS_AT_ONCE <= outputs; k += OUTPUTS_AT_ONCE)
        dense_dots(w + k * width, OUTPUTS_AT_ONCE, x, rows, width, dots + k, outputs, upcoming);
    if (OUTPUTS_AT_ONCE > 3 && outputs - k == 3)
        dense_dots(w + k * width, 3, x, rows, width, dots + k, outputs, upcoming);
    else if (outputs - k == 2)
        dense_dots(w + k * width, 2, x, rows, width, dots + k, outputs, upcoming);
    else if (outputs - k == 1)
        dense_dots(w + k * width, 1, x, rows, width, dots + k, outputs, upcoming);
}

enum { SPARSE_SUMS = 4, SPARSE_STEP = 2 * SPARSE_SUMS };
typedef VECTOR_OF(real, SPARSE_SUMS) sparse_sums;
typedef VECTOR_OF(real_bits, SPARSE_SUMS) sparse_mask;

/* Loads are what this waits for, so slots come two to a load. A gather instruction is slower. */
INLINE void add_products(sparse_sums *sums, const real *w, const uint32_t *slots,
                         const real *values, const real_bits *kept) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first slot is the low half");
    UNROLLED for (size_t i = 0; i < SPARSE_STEP; i += SPARSE_SUMS) {
        uint64_t pairs[2];
        memcpy(pairs, slots + i, sizeof pairs);
        const sparse_sums products = (sparse_sums){w[(uint32_t)pairs[0]], w[pairs[0] >> 32],
                                                   w[(uint32_t)pairs[1]], w[pairs[1] >> 32]} *
                                     UNALIGNED(real, SPARSE_SUMS, values + i);
        *sums +=
            kept
                ? (sparse_sums)((sparse_mask)products & UNALIGNED(real_bits, SPARSE_SUMS, kept + i))
                : products;
    }
}

/* `readable` entries follow `slots`. The last step reads on into the next row and drops those
 * products, so that a row has only one branch that cannot be foreseen. */
INLINE real sparse_dot(const real *w, const uint32_t *slots, const real *values, size_t count,
                       size_t readable) {
    enum { ENTRIES_AHEAD = 256 };
    static const real_bits kept[2 * SPARSE_STEP] = {-1, -1, -1, -1, -1, -1, -1, -1};
    sparse_sums sums = {0};
    const size_t whole = count ? (count - 1) / SPARSE_STEP * SPARSE_STEP : 0;
    for (size_t i = 0; i < whole; i += SPARSE_STEP) {
        __builtin_prefetch(slots + i + ENTRIES_AHEAD);
        __builtin_prefetch(values + i + ENTRIES_AHEAD);
        add_products(&sums, w, slots + i, values + i, NULL);
    }
    if (__builtin_expect(whole + SPARSE_STEP <= readable, 1)) {
        __builtin_prefetch(slots + whole + ENTRIES_AHEAD);
        __builtin_prefetch(values + whole + ENTRIES_AHEAD);
        add_products(&sums, w, slots + whole, values + whole, kept + SPARSE_STEP - (count - whole));
    } else {
        UNROLLED for (size_t i = 0; i < SPARSE_STEP; i++) {
            if (whole + i < count)
                sums[i % SPARSE_SUMS] += w[slots[whole + i]] * values[whole + i];
        }
    }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* Adds to `dots` the products for a constant number of lines of outputs, from output `first`. */
INLINE void sparse_dots(const struct layer *layer, size_t first, size_t lines,
                        const struct tile *tile, size_t row, double *dots) {
    enum { SLOTS_AHEAD = 12 };
    const real *w = (const real *)layer->weights + layer_sparse_at(layer, first, 0);
    const real *values = tile->values;
    const size_t stride = layer->stride, end = tile->starts[row + 1];
    const size_t last = tile->starts[tile->rows] - 1;
    vector sums[SPARSE_VECTORS_AT_ONCE];
    UNROLLED for (size_t v = 0; v < lines * PARTS; v++) sums[v] = (vector){0};
    for (size_t i = tile->starts[row]; i < end; i++) {
        const real *later =
            w + tile->slots[i + SLOTS_AHEAD < last ? i + SLOTS_AHEAD : last] * stride;
        const real *weights = w + tile->slots[i] * stride;
        UNROLLED for (size_t line = 0; line < lines; line++)
            __builtin_prefetch(later + line * LINE);
        UNROLLED for (size_t v = 0; v < lines * PARTS; v++) sums[v] +=
            load(weights + v * LANES) * values[i];
    }
    real lanes[SPARSE_VECTORS_AT_ONCE * LANES];
    UNROLLED for (size_t v = 0; v < lines * PARTS; v++) store(lanes + v * LANES, sums[v]);
    for (size_t k = 0; k < lines * LINE && first + k < layer->outputs; k++)
        dots[first + k] += lanes[k];
}

static void sparse_scores(const struct layer *layer, const struct tile *tile, size_t row,
                          double *dots) {
    for (size_t first = 0; first < layer->stride;) {
        size_t left = (layer->stride - first) / LINE;
        size_t lines =
            left < SPARSE_VECTORS_AT_ONCE / PARTS ? left : SPARSE_VECTORS_AT_ONCE / PARTS;
        UNROLLED for (size_t constant = 1; constant <= SPARSE_VECTORS_AT_ONCE / PARTS; constant++) {
            if (lines == constant)
                sparse_dots(layer, first, constant, tile, row, dots);
        }
        first += lines * LINE;
    }
}

/* Turns the dense dot products of a row into its scores. */
INLINE void finish_scores(const struct layer *layer, const struct tile *tile, size_t row,
                          double *restrict scores) {
    const double *restrict bias = layer->bias;
    const double factor = layer->factor;
    if (layer->outputs == 1) {
        if (tile->starts) {
            size_t start = tile->starts[row];
            scores[0] +=
                sparse_dot((const real *)layer->weights + layer->width, tile->slots + start,
                           (const real *)tile->values + start, tile->starts[row + 1] - start,
                           tile->starts[tile->rows] - start);
        }
        scores[0] = scores[0] * factor + bias[0];
        return;
    }
    if (tile->starts)
        sparse_scores(layer, tile, row, scores);
    for (size_t k = 0; k < layer->outputs; k++)
        scores[k] = scores[k] * factor + bias[k];
}

static __attribute__((noinline)) void
score_outputs(const struct layer *layer, const struct tile *tile, size_t row, double *scores) {
    if (layer->width)
        dense_scores(layer, dense_row(tile, row), 1, scores, NULL);
    else
        memset(scores, 0, layer->outputs * sizeof *scores);
    finish_scores(layer, tile, row, scores);
}

/* Takes copies, whose fields a loop can keep in registers. */
INLINE double score_only_output(struct layer layer, struct tile tile, size_t row) {
    double score = 0;
    layer.outputs = 1;
    if (layer.width)
        dense_dots(layer.weights, 1, dense_row(&tile, row), 1, layer.width, &score, 1, NULL);
    finish_scores(&layer, &tile, row, &score);
    return score;
}

static void score(const struct layer *layer, const struct tile *tile, size_t row, double *scores) {
    if (layer->outputs == 1)
        scores[0] = score_only_output(*layer, *tile, row);
    else
        score_outputs(layer, tile, row, scores);
}

INLINE size_t seek_short_in(struct layer layer, struct tile tile, size_t row, size_t end,
                            struct goal goal, double *score) {
    static const double signs[] = {-1, 1};
    for (; row < end; row++) {
        double sign = signs[goal.classes[row] == goal.positive],
               found = score_only_output(layer, tile, row);
        if (sign * found <= goal.margin) {
            *score = found;
            break;
        }
    }
    return row;
}

static __attribute__((noinline)) size_t seek_short_sparse(const struct layer *layer,
                                                          const struct tile *tile, size_t row,
                                                          size_t end, const struct goal *goal,
                                                          double *score) {
    return seek_short_in(*layer, *tile, row, end, *goal, score);
}

static size_t seek_short(const struct layer *layer, const struct tile *tile, size_t row, size_t end,
                         const struct goal *goal, double *score) {
    if (tile->starts)
        return seek_short_sparse(layer, tile, row, end, goal, score);
    return seek_short_in(*layer, (struct tile){.width = tile->width, .dense = tile->dense}, row,
                         end, *goal, score);
}

INLINE void score_tile_before(const struct layer *layer, const struct tile *tile, double *scores,
                              struct upcoming *upcoming) {
    size_t row = 0;
    for (; layer->outputs == 1 && row < tile->rows; row++)
        scores[row] = score_only_output(*layer, *tile, row);
    if (layer->outputs == 1)
        return;
    for (; layer->width && row + ROWS_AT_ONCE <= tile->rows; row += ROWS_AT_ONCE)
        dense_scores(layer, dense_row(tile, row), ROWS_AT_ONCE, scores + row * layer->outputs,
                     upcoming);
    for (size_t done = 0; done < row; done++)
        finish_scores(layer, tile, done, scores + done * layer->outputs);
    for (; row < tile->rows; row++)
        score(layer, tile, row, scores + row * layer->outputs);
}

static void score_tile(const struct layer *layer, const struct tile *tile, double *scores) {
    score_tile_before(layer, tile, scores, NULL);
}

/* Without branches: which score wins cannot be foreseen. */
static size_t largest(const double *scores, size_t count) {
    enum { WORTH_VECTORS = 24 };
    size_t best = 0, next = 1;
    double top = scores[0];
    if (count >= WORTH_VECTORS) {
        doubles tops = load_doubles(scores);
        doubles_mask starts = {0};
        for (next = DOUBLE_LANES; next + DOUBLE_LANES <= count; next += DOUBLE_LANES) {
            doubles these = load_doubles(scores + next);
            doubles_mask better = these > tops;
            starts = (better & (int64_t)next) | (~better & starts);
            tops = choose_doubles(better, these, tops);
        }
        for (size_t lane = 0; lane < DOUBLE_LANES; lane++)
            top = tops[lane] > top ? tops[lane] : top;
        best = count - 1;
        for (size_t lane = 0; lane < DOUBLE_LANES; lane++) {
            size_t place = ((size_t)starts[lane] + lane) | ((size_t)0 - (tops[lane] < top));
            best = place < best ? place : best;
        }
    }
    for (; next < count; next++) {
        best += (next - best) & ((size_t)0 - (scores[next] > top));
        top = scores[next] > top ? scores[next] : top;
    }
    return best;
}

static void split(double *scores, size_t count, double threshold, bool flipped, int32_t *classes) {
    for (size_t i = 0; i < count; i++) {
        scores[i] -= threshold;
        classes[i] = (int32_t)flipped ^ (scores[i] >= 0);
    }
}

static bool all_finite(const double *scores, size_t count) {
    return reals_finite(scores, sizeof *scores, count);
}

static double squared_norm(const struct tile *tile, size_t row) {
    const real *values = tile->values;
    double norm = 0;
    dense_dots(dense_row(tile, row), 1, dense_row(tile, row), 1, tile->width, &norm, 1, NULL);
    for (size_t i = tile->starts ? tile->starts[row] : 0; tile->starts && i < tile->starts[row + 1];
         i++)
        norm += values[i] * values[i];
    return norm;
}

static void add(const struct layer *layer, const struct tile *tile, size_t row, size_t output,
                double step) {
    const real times = (real)step, *x = dense_row(tile, row), *values = tile->values;
    const size_t width = layer->width, stride = layer->stride;
    real *w = (real *)layer->weights + layer_dense_at(layer, output, 0);
    for (size_t j = 0; j < width; j += LANES)
        store(w + j, load(w + j) + times * load(x + j));
    if (!tile->starts)
        return;
    const uint32_t *slots = tile->slots;
    w = (real *)layer->weights + layer_sparse_at(layer, output, 0);
    for (size_t i = tile->starts[row], end = tile->starts[row + 1]; i < end; i++)
        w[slots[i] * stride] += times * values[i];
}

/* Clips a vector of neighbouring weights, given their debts and, if not NULL, their sums. No branch
 * depends on a weight: its sign cannot be foreseen. */
INLINE void clip_vector(real *weights, real *paid, real *sum, vector x, real factor,
                        struct l1_debt debt) {
    const vector before = load(weights), zero = {0};
    const vector sign = choose(before < 0, spread(-1), spread(1));
    const vector left = sign * before - ((real)debt.owed + sign * load(paid)) * (1 / factor);
    const vector after =
        choose((x != 0) & (before != 0), choose(left < 0, zero, sign * left), before);
    store(paid, load(paid) + factor * (after - before));
    store(weights, after);
    if (sum)
        store(sum, load(sum) + (real)debt.clock * (after - before));
}

INLINE void clip_at(const struct layer *layer, size_t at, vector x, struct l1_debt debt) {
    clip_vector((real *)layer->weights + at, (real *)debt.paid + at,
                debt.sum ? (real *)debt.sum + at : NULL, x, (real)layer->factor, debt);
}

/* Quicker than comparing a real, which must allow for NaN. */
INLINE bool is_nonzero(const real *value) {
    uint64_t bits = 0;
    memcpy(&bits, value, sizeof *value);
    return bits << (65 - 8 * REAL_BYTES);
}

/* The scattered weights of one output are gathered a line at a time, whatever the vector width, as
 * a slot may come twice. */
INLINE void clip_line(const struct layer *layer, const uint32_t *slots, struct l1_debt debt,
                      bool averaging) {
    real *weights = (real *)layer->weights + layer->width, *paid = (real *)debt.paid + layer->width;
    real *sum = averaging ? (real *)debt.sum + layer->width : NULL;
    real gathered[3][LINE];
    UNROLLED for (size_t p = 0; p < LINE; p += LANES) {
#define WEIGHT(lane) weights[slots[p + (lane)]]
#define PAID(lane) paid[slots[p + (lane)]]
#define SUM(lane) sum[slots[p + (lane)]]
        store(gathered[0] + p, (vector){EACH_LANE(WEIGHT)});
        store(gathered[1] + p, (vector){EACH_LANE(PAID)});
        if (averaging)
            store(gathered[2] + p, (vector){EACH_LANE(SUM)});
        clip_vector(gathered[0] + p, gathered[1] + p, averaging ? gathered[2] + p : NULL, spread(1),
                    (real)layer->factor, debt);
    }
    UNROLLED for (size_t i = 0; i < LINE; i++) {
        weights[slots[i]] = gathered[0][i];
        paid[slots[i]] = gathered[1][i];
        if (averaging)
            sum[slots[i]] = gathered[2][i];
    }
}

/* The penalty keeps most weights at 0, where it leaves them, so the others are picked out first. */
INLINE void clip_slots(const struct layer *layer, const uint32_t *slots, const real *values,
                       size_t count, struct l1_debt debt, bool averaging) {
    enum { AT_ONCE = 256 };
    const real *weights = (const real *)layer->weights + layer->width;
    for (size_t first = 0; first < count; first += AT_ONCE) {
        uint32_t picked[AT_ONCE + LINE];
        size_t found = 0;
        for (size_t i = first; i < count && i < first + AT_ONCE; i++) {
            picked[found] = slots[i];
            found += (size_t)(is_nonzero(weights + slots[i]) & is_nonzero(values + i));
        }
        /* A short line repeats its last slot, which then gets the same result each time. */
        for (size_t lane = 0, last = found ? picked[found - 1] : 0; lane < LINE; lane++)
            picked[found + lane] = (uint32_t)last;
        for (size_t i = 0; i < found; i += LINE)
            clip_line(layer, picked + i, debt, averaging);
    }
}

static void clip(const struct layer *layer, const struct tile *tile, size_t row,
                 const struct l1_debt *debt) {
    const struct layer shape = *layer;
    const struct l1_debt due = *debt;
    const real *x = dense_row(tile, row);
    for (size_t k = 0; k < shape.outputs; k++)
        for (size_t j = 0; j < shape.width; j += LANES)
            clip_at(&shape, layer_dense_at(&shape, k, j), load(x + j), due);
    if (!tile->starts)
        return;
    const size_t count = tile->starts[row + 1] - tile->starts[row];
    const uint32_t *slots = tile->slots + tile->starts[row];
    const real *values = (const real *)tile->values + tile->starts[row];
    if (shape.outputs == 1 && due.sum)
        clip_slots(&shape, slots, values, count, due, true);
    else if (shape.outputs == 1)
        clip_slots(&shape, slots, values, count, due, false);
    for (size_t i = 0; shape.outputs > 1 && i < count; i++)
        for (size_t k = 0; k < shape.outputs; k += LANES)
            clip_at(&shape, layer_sparse_at(&shape, k, slots[i]), spread(values[i]), due);
}

static void combine(void *out, double a, const void *x, double b, const void *y, double divisor,
                    size_t count) {
    for (size_t i = 0; i < count; i++) {
        double sum = a * ((const real *)x)[i] + b * ((const real *)y)[i];
        ((real *)out)[i] = (real)(divisor == 1 ? sum : sum / divisor);
    }
}
