/* Each instruction set against the plain kernels, bit for bit, and those against long doubles. */
#include "testing.h"

#include "base/random.h"
#include "model/layer.h"

#include <math.h>

enum { ROWS = 11, SLOTS = 50, ENTRIES_A_ROW = 37, MOST_OUTPUTS = 150 };

static const char *const instruction_sets[] = {"sse2", "avx2", "avx512", "neon"};

static const struct simd *simd_of(const char *name, bool double_precision) {
    setenv("PERCEP_ISA", name, 1);
    return simd_choose(double_precision);
}

static void *random_reals(struct random *random, size_t count, size_t real_size) {
    void *values = allocate(count, real_size);
    for (size_t i = 0; i < count; i++)
        real_set(values, real_size, i, 4 * random_unit(random) - 2);
    return values;
}

static void *random_matrix(struct random *random, size_t count, percep_type type) {
    /* Exactly as large as the matrix, so that a sanitizer sees any read past it. */
    void *values = calloc(count, type_size(type));
    for (size_t i = 0; i < count; i++)
        if (type == PERCEP_UINT8)
            ((uint8_t *)values)[i] = (uint8_t)random_bits(random);
        else
            real_set(values, type_size(type), i, i % 7 == 3 ? NAN : 100 * random_unit(random));
    return values;
}

static long double exact_score(const struct layer *layer, const struct tile *tile, size_t row,
                               size_t output, size_t size) {
    long double sum = 0;
    for (size_t j = 0; j < tile->width; j++)
        sum += (long double)real_get(layer->weights, size, layer_dense_at(layer, output, j)) *
               real_get(tile->dense, size, row * tile->width + j);
    for (size_t i = tile->starts[row]; i < tile->starts[row + 1]; i++)
        sum += (long double)real_get(layer->weights, size,
                                     layer_sparse_at(layer, output, tile->slots[i])) *
               real_get(tile->values, size, i);
    return sum * layer->factor + layer->bias[output];
}

/* Appends every result of the row kernels on one random problem. */
static void run_row_simd(const struct simd *simd, size_t lines, size_t outputs,
                         struct buffer *results) {
    const size_t size = simd->real_size, width = lines * LINE_BYTES / size;
    struct random random = {lines * 1000 + outputs};
    size_t starts[ROWS + 1] = {};
    uint32_t slots[ROWS * ENTRIES_A_ROW];
    for (size_t row = 0; row < ROWS; row++)
        starts[row + 1] = starts[row] + random_below(&random, ENTRIES_A_ROW + 1);
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        slots[i] = (uint32_t)random_below(&random, SLOTS);
    struct tile tile = {.rows = ROWS, .width = width, .starts = starts, .slots = slots};
    tile.dense = random_reals(&random, ROWS * width, size);
    tile.values = random_reals(&random, COUNT_OF(slots), size);
    struct layer layer, paid;
    assert_true(layer_init(&layer, outputs, width, SLOTS, size));
    assert_true(layer_init_like(&paid, &layer, size));
    layer.factor = 0.75;
    for (size_t step = 0; step < 4 * outputs; step++)
        simd->add(&layer, &tile, step % ROWS, step % outputs, random_unit(&random) - 0.5);
    simd->clip(&layer, &tile, 1, &(struct l1_debt){.owed = 0.1, .paid = paid.weights});
    simd->combine(layer.weights, 3, layer.weights, 0.5, paid.weights, 7, layer.count);
    buffer_add(results, layer.weights, layer.count * size);

    double all[ROWS * MOST_OUTPUTS], one[MOST_OUTPUTS];
    simd->score_tile(&layer, &tile, all);
    for (size_t row = 0; row < ROWS; row++) {
        simd->score(&layer, &tile, row, one);
        assert_memory_equal(one, all + row * outputs, outputs * sizeof *one);
        size_t best = 0;
        for (size_t k = 0; k < outputs; k++) {
            assert_true(fabsl(one[k] - exact_score(&layer, &tile, row, k, size)) <
                        (size == 4 ? 1e-4 : 1e-12));
            one[k] = round(one[k]); /* to make ties */
            best = one[k] > one[best] ? k : best;
        }
        assert_int_equal(simd->largest(one, outputs), best);
        BUFFER_PUSH(results, double, simd->squared_norm(&tile, row));
    }
    buffer_add(results, all, ROWS * outputs * sizeof *all);
    layer_free(&layer);
    layer_free(&paid);
    free(tile.dense);
    free(tile.values);
}

static void run_input_simd(const struct simd *simd, size_t columns, size_t type,
                           struct buffer *results) {
    const size_t size = simd->real_size, padded = round_up(columns, 16),
                 rows[] = {10, 3, 4, 0, 10, 7};
    struct random random = {columns};
    void *values = random_matrix(&random, ROWS * columns, type);
    struct dense_rows source = {values, type, ROWS, columns, false};
    char *numbers = random_reals(&random, 3 * padded, size);
    struct scaling scaling = {numbers, numbers + padded * size, numbers + 2 * padded * size, false};
    struct tile tile = {
        .rows = COUNT_OF(rows), .width = padded, .dense = allocate(COUNT_OF(rows) * padded, size)};
    double *sums = allocate(7 * padded, sizeof *sums);
    simd->scale_rows(&source, rows, &scaling, &tile);
    simd->sum_columns(&source, rows, COUNT_OF(rows),
                      &(struct column_sums){sums, sums + padded, sums + 2 * padded,
                                            sums + 3 * padded, sums + 4 * padded, sums + 5 * padded,
                                            sums + 6 * padded});
    for (size_t j = 0; j < padded; j++) {
        double sum = 0;
        for (size_t i = 0; i < COUNT_OF(rows); i++) {
            double x = j < columns ? value_get(values, type, rows[i] * columns + j) : 0;
            double scaled =
                (x - real_get(scaling.shift, size, j)) * real_get(scaling.scale, size, j);
            double expected = j >= columns ? 0
                              : isnan(x)   ? real_get(scaling.fill, size, j)
                                           : scaled;
            assert_true(fabs(real_get(tile.dense, size, i * padded + j) - expected) < 1e-3);
            sum += isnan(x) ? 0 : x;
        }
        assert_true(j >= columns || fabs(sums[2 * padded + j] - sum) < 1e-3);
    }
    buffer_add(results, tile.dense, tile.rows * padded * size);
    for (size_t part = 1; part < 7; part++)
        buffer_add(results, sums + part * padded, columns * sizeof *sums);
    free(values);
    free(numbers);
    free(tile.dense);
    free(sums);
}

static struct dense_rows by_column(struct dense_rows source) {
    const size_t size = type_size(source.type);
    char *values = calloc(source.rows * source.columns, size);
    for (size_t i = 0; i < source.rows; i++)
        for (size_t j = 0; j < source.columns; j++)
            memcpy(values + (j * source.rows + i) * size,
                   (const char *)source.values + (i * source.columns + j) * size, size);
    return (struct dense_rows){values, source.type, source.rows, source.columns, true};
}

enum { MANY_ROWS = 150, FIRST_ROW = 3, SCORED_ROWS = MANY_ROWS - FIRST_ROW };

static void check_panels(const struct simd *simd, const struct dense_rows *source,
                         const struct scaling *scaling, const struct layer *layer,
                         const double *expected) {
    void *room = allocate(panel_room(source, layer), simd->real_size);
    double *scores = calloc(SCORED_ROWS * layer->outputs, sizeof *scores);
    int32_t classes[SCORED_ROWS];
    assert_true(simd->score_panels(source, FIRST_ROW, SCORED_ROWS, scaling, layer, room,
                                   &(struct verdicts){scores, classes}));
    assert_memory_equal(scores, expected, SCORED_ROWS * layer->outputs * sizeof *scores);
    for (size_t row = 0; row < SCORED_ROWS; row++)
        assert_int_equal(classes[row],
                         simd->largest(expected + row * layer->outputs, layer->outputs));
    free(room);
    free(scores);
}

/* Scoring rows where they lie, in either order, against scoring a tile. */
static void run_source_simd(const struct simd *simd, size_t columns, size_t outputs,
                            struct buffer *results) {
    const size_t size = simd->real_size, padded = round_up(columns, 16);
    const bool wide = columns % 5 == 0;
    const size_t scaling_size = wide ? sizeof(double) : size;
    struct random random = {columns * 1000 + outputs};
    const percep_type type = (percep_type)((columns + outputs) % 3);
    struct dense_rows source = {random_matrix(&random, MANY_ROWS * columns, type), type, MANY_ROWS,
                                columns, false};
    struct dense_rows turned = by_column(source);
    char *numbers = random_reals(&random, 3 * padded, scaling_size);
    struct scaling scaling = {numbers, numbers + padded * scaling_size,
                              numbers + 2 * padded * scaling_size, wide};
    struct layer layer;
    assert_true(layer_init(&layer, outputs, round_up(columns, LINE_BYTES / size), 0, size));
    /* Outputs come in equal pairs, to make ties. */
    for (size_t k = 0; k < outputs; k++) {
        struct random own = {k / 2};
        layer.bias[k] = random_unit(&own);
        for (size_t j = 0; j < columns; j++)
            real_set(layer.weights, size, layer_dense_at(&layer, k, j), random_unit(&own) - 0.5);
    }
    size_t rows[SCORED_ROWS];
    for (size_t i = 0; i < SCORED_ROWS; i++)
        rows[i] = FIRST_ROW + i;
    struct tile tile = {.rows = SCORED_ROWS,
                        .width = layer.width,
                        .dense = allocate(SCORED_ROWS * layer.width, size)};
    const size_t bytes = SCORED_ROWS * outputs * sizeof(double);
    double *expected = malloc(bytes), *scores = malloc(bytes);
    simd->scale_rows(&source, rows, &scaling, &tile);
    simd->score_tile(&layer, &tile, expected);
    buffer_add(results, expected, bytes);

    simd->score_source(&source, rows, SCORED_ROWS, &scaling, &layer, tile.dense, scores);
    assert_memory_equal(scores, expected, bytes);
    check_panels(simd, &turned, &scaling, &layer, expected);
    if (columns <= STRIP_COLUMNS && !wide)
        check_panels(simd, &source, &scaling, &layer, expected);
    if (type_size(type) == size) {
        void *back = calloc(MANY_ROWS * columns, size);
        simd->transpose(&turned, 0, FIRST_ROW, back);
        simd->transpose(&turned, FIRST_ROW, SCORED_ROWS, back);
        assert_memory_equal(back, source.values, MANY_ROWS * columns * size);
        free(back);
    }
    void *owned[] = {
        (void *)source.values, (void *)turned.values, numbers, tile.dense, expected, scores};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
    layer_free(&layer);
}

static void compare(void (*run)(const struct simd *, size_t, size_t, struct buffer *), size_t a,
                    size_t b) {
    for (int double_precision = 0; double_precision < 2; double_precision++) {
        struct buffer plain = {};
        run(simd_of("scalar", double_precision), a, b, &plain);
        for (size_t i = 0; i < COUNT_OF(instruction_sets); i++) {
            struct buffer vector = {};
            run(simd_of(instruction_sets[i], double_precision), a, b, &vector);
            assert_int_equal(vector.size, plain.size);
            assert_memory_equal(vector.bytes, plain.bytes, plain.size);
            buffer_free(&vector);
        }
        buffer_free(&plain);
    }
}

static void row_simd_agree(void **state) {
    static const size_t outputs[] = {1, 3, 4, 6, 10, 17, 26, 77, MOST_OUTPUTS};
    for (size_t lines = 0; lines < 5; lines++)
        for (size_t i = 0; i < COUNT_OF(outputs); i++)
            compare(run_row_simd, lines, outputs[i]);
}

static void input_simd_agree(void **state) {
    for (size_t columns = 1; columns < 70; columns++)
        for (size_t type = PERCEP_FLOAT32; type <= PERCEP_UINT8; type++)
            compare(run_input_simd, columns, type);
}

static void source_simd_agree(void **state) {
    static const size_t columns[] = {1,  2,  3,  4,   5,   7,   8,   9,  16,
                                     17, 20, 33, 127, 128, 129, 135, 257};
    static const size_t outputs[] = {1, 3, 5, 18};
    for (size_t j = 0; j < COUNT_OF(columns); j++)
        for (size_t k = 0; k < COUNT_OF(outputs); k++)
            compare(run_source_simd, columns[j], outputs[k]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(row_simd_agree),
                                       cmocka_unit_test(input_simd_agree),
                                       cmocka_unit_test(source_simd_agree)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
