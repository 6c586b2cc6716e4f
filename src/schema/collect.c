#include "schema/collect.h"

#include "parallel/communicator.h"

#include <math.h>

/* Less than this is kept as it was read. */
enum { WORTH_ROUNDING_BYTES = 8 << 20, STRETCH = 256 };

static bool all_bytes(const double *values, size_t count) {
    for (size_t first = 0; first < count; first += STRETCH) {
        double misses = 0;
        for (size_t i = first; i < MIN(first + STRETCH, count); i++) {
            double x = values[i];
            misses = ((x >= 0) & (x <= 255) & (x + 0x1p52 - 0x1p52 == x)) ? misses : 1;
        }
        if (misses != 0)
            return false;
    }
    return true;
}

static bool is_float(double x) {
    return (float)x == x || isnan(x);
}

percep_status collect_measure(void *context, size_t worker, struct chunk *chunk,
                              percep_error *error) {
    const double *values = PART(&chunk->block, PART_VALUES, double);
    const size_t count = chunk->block.parts[PART_VALUES].size / sizeof *values;
    chunk->exact_type = PERCEP_UINT8;
    chunk->largest = 0;
    if (all_bytes(values, count))
        return PERCEP_OK;
    size_t floats = 0;
    while (floats < count && is_float(values[floats]))
        floats++;
    chunk->exact_type = floats == count ? PERCEP_FLOAT32 : PERCEP_FLOAT64;
    double largest[4] = {};
    for (size_t i = 0; i < count; i += 4)
        for (size_t lane = 0; lane < 4; lane++) {
            double size = fabs(values[MIN(i + lane, count - 1)]);
            largest[lane] = size > largest[lane] ? size : largest[lane];
        }
    chunk->largest = fmax(fmax(largest[0], largest[1]), fmax(largest[2], largest[3]));
    return PERCEP_OK;
}

static bool watched_are_floats(const struct collector *collector, const struct block *block) {
    for (size_t i = 0; i < collector->watched.size / sizeof(size_t); i++)
        for (size_t row = 0; row < block->rows; row++)
            if (!is_float(
                    PART(block, PART_VALUES,
                         double)[row * block->columns + ((size_t *)collector->watched.bytes)[i]]))
                return false;
    return true;
}

/* Single precision rounds each value before anything else, unless a column needs more. So for the
 * columns that these rows show not to, rounding now changes no weight. */
static void judge_rounding(struct collector *collector, const struct block *block) {
    const double *values = PART(block, PART_VALUES, double);
    double largest = 0;
    for (size_t j = 0; j < block->columns; j++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t row = 0; row < block->rows; row++) {
            low = values[row * block->columns + j] < low ? values[row * block->columns + j] : low;
            high =
                values[row * block->columns + j] > high ? values[row * block->columns + j] : high;
        }
        if (!floats_suffice(low, high) && (low != 0 || high != 0))
            BUFFER_PUSH(&collector->watched, size_t, j);
    }
    for (size_t i = 0; !block->columns && i < block->parts[PART_VALUES].size / sizeof *values; i++)
        largest = fmax(largest, fabs(values[i]));
    collector->may_round = !collector->watched.failed && watched_are_floats(collector, block) &&
                           (block->columns || (largest > 1e-18 && largest < 0x1p24));
    collector->rounding_judged = true;
}

static percep_type type_needed(const struct collector *collector, const struct chunk *chunk) {
    bool rounds = chunk->exact_type == PERCEP_FLOAT64 && collector->rounding_judged &&
                  collector->may_round && chunk->largest < (chunk->block.columns ? 1e18 : 0x1p24) &&
                  watched_are_floats(collector, &chunk->block);
    return rounds ? PERCEP_FLOAT32 : chunk->exact_type;
}

static percep_status spill(struct collector *collector, percep_error *error) {
    percep_data *data = collector->data;
    bool first = !data->spool;
    if (first && !collector->options->stream)
        notify(&collector->options->listener,
               "the data is too large for memory, so it streams through a temporary file");
    if (first)
        TRY(spool_new(&data->spool, error));
    TRY(spool_write(data->spool, &data->block, error));
    struct block empty = {.type = data->block.type, .columns = data->block.columns};
    if (first) {
        block_free(&data->block);
        data->block = empty;
    }
    block_clear(&data->block);
    return PERCEP_OK;
}

static bool outgrows_memory(const struct collector *collector) {
    size_t bytes = block_bytes(&collector->data->block);
    return bytes > (collector->streams ? WORTH_ROUNDING_BYTES : collector->most_bytes);
}

percep_status collect_keep(void *context, size_t worker, struct chunk *chunk, percep_error *error) {
    struct collector *collector = context;
    percep_data *data = collector->data;
    struct block *block = &data->block;
    percep_type type = type_needed(collector, chunk);
    if (type_size(type) > type_size(block->type))
        TRY(need_memory(block_convert(block, type), error));
    TRY(need_memory(block_append(block, &chunk->block, 0, chunk->block.rows), error));
    collector->inputs = MAX(collector->inputs, chunk->inputs);
    for (size_t row = 0; row < chunk->block.rows; row++)
        data->live_rows += block_weight(&chunk->block, row) != 0;

    if (collector->may_round && !collector->rounding_judged && block->type == PERCEP_FLOAT64 &&
        block_bytes(block) > WORTH_ROUNDING_BYTES) {
        judge_rounding(collector, block);
        if (collector->may_round)
            TRY(need_memory(block_convert(block, PERCEP_FLOAT32), error));
    }
    return data->spool || outgrows_memory(collector) ? spill(collector, error) : PERCEP_OK;
}

static percep_status agree_on_width(struct collector *collector, percep_error *error) {
    struct buffer widths = {};
    BUFFER_PUSH(&widths, size_t, collector->inputs);
    percep_status status = communicator_gather(&collector->options->communicator, &widths, error);
    for (size_t i = 0; status == PERCEP_OK && i < widths.size / sizeof(size_t); i++)
        collector->data->schema.numbers =
            MAX(collector->data->schema.numbers, ((size_t *)widths.bytes)[i]);
    buffer_free(&widths);
    return status;
}

percep_status collect_finish(struct collector *collector, percep_error *error) {
    percep_data *data = collector->data;
    if (data->schema.indexed)
        TRY(agree_on_width(collector, error));
    if (!data->spool) /* Even with --stream, what is this small stays. */
        return data_settle(data, error);
    data->bytes = data->spool->bytes;
    data->read_summary->streamed = true;
    return PERCEP_OK;
}
