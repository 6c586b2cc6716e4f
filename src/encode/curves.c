#include "encode/curves.h"

#include "base/random.h"
#include "base/sort.h"
#include "encode/numbers.h"

enum { MOST_SAMPLED_ROWS = 2048, LEAST_PIECES = 3, MOST_PIECES = 12 };

struct curves {
    struct transformer base;
    struct pieces plan;
};

struct sample {
    size_t rows, seen, taken, size;
    double *values; /* `size` for each column */
};

static percep_status take_rows(void *context, size_t worker, const struct rows *rows,
                               percep_error *error) {
    struct sample *sample = context;
    const struct block *block = rows->block;
    for (size_t i = 0; i < rows->count; i++) {
        /* One row at random from each stretch, as rows may come in a cycle. */
        const size_t first = sample->taken * sample->rows / sample->size,
                     end = (sample->taken + 1) * sample->rows / sample->size;
        if (sample->seen++ != first + random_scramble(sample->taken) % MAX(end - first, 1))
            continue;
        for (size_t j = 0; j < block->columns; j++)
            sample->values[j * sample->size + sample->taken] = value_get(
                PART(block, PART_VALUES, void), block->type, rows->index[i] * block->columns + j);
        sample->taken++;
    }
    return PERCEP_OK;
}

/* A column of two values has no bend to learn. */
static void cut_column(struct buffer *out, size_t column, double *values, size_t size,
                       size_t wanted) {
    size_t count = 0, distinct = 1;
    for (size_t i = 0; i < size; i++)
        if (isfinite(values[i]))
            values[count++] = values[i];
    qsort(values, count, sizeof *values, doubles_ascending);
    for (size_t i = 1; i < count; i++)
        distinct += values[i] != values[i - 1];
    for (size_t k = 1, start = 0; distinct > 2 && k <= wanted; k++) {
        const size_t end = k * (count - 1) / wanted;
        struct piece piece = {(double)column, values[start], values[end], (double)(count - end)};
        if (!isnormal(piece.high - piece.low))
            continue;
        for (size_t i = start; i < end; i++)
            piece.mean += (values[i] - piece.low) / (piece.high - piece.low);
        piece.mean /= (double)count;
        buffer_add(out, &piece, sizeof piece);
        start = end;
    }
}

static percep_status fit(struct transformer *base, const struct fitting *fitting,
                         percep_error *error) {
    const size_t numbers = base->schema->numbers, rows = fitting->view.rows;
    if (!fitting->settings->curves || !numbers || !rows)
        return PERCEP_OK;
    if (!fitting->view.data->block.columns)
        return fail(error, PERCEP_BAD_USAGE,
                    "--curves needs columns of numbers, and these rows are sparse");
    struct sample sample = {rows, .size = MIN(rows, MOST_SAMPLED_ROWS)};
    TRY(need_memory(NEW(sample.values, numbers * sample.size), error));
    struct scan scan = scan_plan(fitting->view, fitting->settings, "profiling", 0);
    scan.workers = 1;
    scan.context = &sample;
    scan.commit = take_rows;
    const percep_status status = scan_run(&scan, error);
    const size_t wanted = MIN(MAX((size_t)(sqrt((double)rows) / 5), LEAST_PIECES), MOST_PIECES);
    for (size_t j = 0; status == PERCEP_OK && j < numbers; j++)
        cut_column(&base->arrays[0], j, sample.values + j * sample.size, sample.taken, wanted);
    free(sample.values);
    for (size_t i = 0; i < ARRAY_SIZE(base, 0, struct piece); i++) {
        const double mean = ARRAY(base, 0, struct piece)[i].mean;
        fitting->facts->mean_squared_norm += mean * (1 - mean);
    }
    return status;
}

static void release(struct transformer *base) {
    struct pieces *plan = &((struct curves *)base)->plan;
    free(plan->columns);
    free(plan->numbers);
    *plan = (struct pieces){};
}

/* A piece reads its number from the tile, where it has been filled and scaled. */
static percep_status prepare(struct transformer *base, percep_error *error) {
    const struct number_scaler *scaler = numbers_of(base->encoder);
    const size_t count = ARRAY_SIZE(base, 0, struct piece), real_size = base->simd->real_size;
    struct pieces *plan = &((struct curves *)base)->plan;
    release(base);
    base->columns = count;
    if (!count)
        return PERCEP_OK;
    *plan = (struct pieces){count, base->first_column, .numbers = allocate(3 * count, real_size)};
    TRY(need_memory(plan->numbers && NEW(plan->columns, 2 * count), error));
    plan->runs = plan->columns + count;
    for (size_t i = 0; i < count; i++) {
        const struct piece *piece = &ARRAY(base, 0, struct piece)[i];
        TRY(need_consistent(
            scaler_all_dense(scaler) && piece->column >= (i ? piece[-1].column : 0) &&
                piece->column < (double)scaler->base.columns && piece->high > piece->low,
            error));
        const size_t column = (size_t)piece->column;
        const double scale = scaler_at(scaler, ARRAY_SCALE, column);
        plan->columns[i] = (uint32_t)column;
        real_set(plan->numbers, real_size, i,
                 (piece->low - scaler_at(scaler, ARRAY_SHIFT, column)) * scale);
        real_set(plan->numbers, real_size, count + i,
                 fmin(1 / ((piece->high - piece->low) * scale), 1e30));
        real_set(plan->numbers, real_size, 2 * count + i, piece->mean);
    }
    for (size_t i = count; i--;)
        plan->runs[i] =
            1 + (i + 1 < count && plan->columns[i + 1] == plan->columns[i] ? plan->runs[i + 1] : 0);
    return PERCEP_OK;
}

static bool apply(const struct binding *binding, const struct rows *rows,
                  const struct encoded *out) {
    binding->transformer->simd->pieces(&((const struct curves *)binding->transformer)->plan,
                                       &out->dense);
    return true;
}

static void list(const struct transformer *base, bool every_index, struct buffer *features) {
    const percep_schema *schema = base->schema;
    size_t position = schema_next(schema, ROLE_NUMBER, 0);
    for (size_t i = 0, input = 0; i < base->columns; i++) {
        const struct piece *piece = &ARRAY(base, 0, struct piece)[i];
        for (; input < (size_t)piece->column; input++)
            position = position == NONE ? NONE : schema_next(schema, ROLE_NUMBER, position + 1);
        feature_add(
            features,
            (struct feature){ROLE_NUMBER, input,
                             position == NONE ? nullptr : dictionary_name(&schema->names, position),
                             .piece = true, .dense = true, .place = base->first_column + i,
                             .shift = piece->mean, .scale = 1, .used = true, .fill = piece->mean,
                             .low = piece->low, .high = piece->high,
                             .deviation = indicator_deviation(piece->mean),
                             .position = position == NONE ? input : position});
    }
}

const struct transform curves_transform = {.arrays = {{"curves.pieces", "F64"}},
                                           .size = sizeof(struct curves),
                                           .fit = fit,
                                           .prepare = prepare,
                                           .apply = apply,
                                           .list = list,
                                           .release = release};
