#include "learn/curvature.h"

#include <math.h>

enum { WAITING_ROWS = 64, BAND = 32 };

bool gram_open(struct gram *gram, const struct encoder *encoder, const struct simd *simd) {
    const size_t size = encoder->columns + encoder->slots + 1;
    /* An odd number of lines, or the rows of a strip would all fall in a few sets of the cache. */
    const size_t line = LINE_BYTES / simd->real_size, width = (divide_up(size, line) | 1) * line;
    *gram = (struct gram){encoder,
                          simd,
                          size,
                          {allocate(WAITING_ROWS * width, simd->real_size), 0, width},
                          {allocate(size * width, simd->real_size), size, width}};
    return gram->waiting.values && gram->sums.values;
}

/* A band of the matrix at a time, as far as its diagonal. */
static void add_waiting(struct gram *gram) {
    const size_t real_size = gram->simd->real_size, width = gram->sums.width;
    for (size_t first = 0; first < gram->size; first += BAND) {
        const size_t rows = MIN(BAND, gram->size - first);
        const struct units band = {(char *)gram->sums.values + first * width * real_size, rows,
                                   width};
        const struct units left = {(char *)gram->waiting.values + first * real_size,
                                   gram->waiting.rows, width};
        gram->simd->add_outer_products(&band, round_up(first + rows, LINE_BYTES / real_size), &left,
                                       &gram->waiting);
    }
    memset(gram->waiting.values, 0, gram->waiting.rows * width * real_size);
    gram->waiting.rows = 0;
}

void gram_add(struct gram *gram, const struct tile *tile, size_t row, double weight) {
    const size_t from = gram->encoder->simd->real_size, to = gram->simd->real_size;
    const size_t columns = gram->encoder->columns;
    const double root = sqrt(weight);
    char *x = (char *)gram->waiting.values + gram->waiting.rows++ * gram->waiting.width * to;
    if (columns && from == to)
        gram->simd->add_scaled(x, root, (char *)tile->dense + row * tile->width * from, columns);
    for (size_t j = 0; from != to && j < columns; j++)
        real_set(x, to, j, root * real_get(tile->dense, from, row * tile->width + j));
    for (size_t i = tile->starts ? tile->starts[row] : 0; tile->starts && i < tile->starts[row + 1];
         i++) {
        const size_t at = columns + tile->slots[i];
        real_set(x, to, at, real_get(x, to, at) + root * real_get(tile->values, from, i));
    }
    real_set(x, to, gram->size - 1, root);
    if (gram->waiting.rows == WAITING_ROWS)
        add_waiting(gram);
}

void gram_finish(struct gram *gram, double *matrix) {
    add_waiting(gram);
    for (size_t i = 0; i < gram->size; i++)
        for (size_t j = 0; j <= i; j++)
            matrix[triangle_at(i, j)] =
                real_get(gram->sums.values, gram->simd->real_size, i * gram->sums.width + j);
}

void gram_free(struct gram *gram) {
    free(gram->waiting.values);
    free(gram->sums.values);
    *gram = (struct gram){};
}

/* A few rows at a time: their sums do not wait for each other, and each earlier row is read once.
 */
size_t cholesky_factor(double *matrix, size_t size, double least) {
    enum { ROWS = 8 };
    const struct simd *simd = simd_choose(true);
    size_t dependent = 0;
    for (size_t first = 0; first < size; first += ROWS) {
        const size_t end = MIN(first + ROWS, size);
        for (size_t j = 0; j < end; j++) {
            double *earlier = matrix + triangle_at(j, 0);
            if (j >= first) {
                const double pivot = earlier[j] - simd->dot(earlier, earlier, j);
                const bool determined = !(pivot > least * earlier[j]);
                dependent += determined;
                earlier[j] = sqrt(determined ? least * earlier[j] : pivot);
            }
            for (size_t i = MAX(first, j + 1); i < end; i++) {
                double *row = matrix + triangle_at(i, 0);
                row[j] = (row[j] - simd->dot(row, earlier, j)) / earlier[j];
            }
        }
    }
    return dependent;
}

void cholesky_invert_factor(double *factor, size_t size, double *room) {
    const struct simd *simd = simd_choose(true);
    for (size_t i = 0; i < size; i++) {
        double *row = factor + triangle_at(i, 0);
        memset(room, 0, (i + 1) * sizeof *room);
        for (size_t j = 0; j < i; j++)
            simd->add_scaled(room, -row[j] / row[i], factor + triangle_at(j, 0), j + 1);
        room[i] = 1 / row[i];
        memcpy(row, room, (i + 1) * sizeof *room);
    }
}

void cholesky_solve(const double *factor, size_t size, double *vectors, size_t count) {
    const struct simd *simd = simd_choose(true);
    for (size_t i = 0; i < size; i++) {
        const double *row = factor + triangle_at(i, 0);
        for (double *x = vectors; x < vectors + count * size; x += size)
            x[i] = (x[i] - simd->dot(row, x, i)) / row[i];
    }
    for (size_t i = size; i-- > 0;) {
        const double *row = factor + triangle_at(i, 0);
        for (double *x = vectors; x < vectors + count * size; x += size)
            simd->add_scaled(x, -(x[i] /= row[i]), row, i);
    }
}
