/* A sum of one hash per row, so that it does not depend on how the rows are ordered, stored or
 * shared out. Each hash is of what the row means: numbers as floats, and codes by their names. */
#include "base/hash.h"
#include "base/random.h"
#include "data/scan.h"
#include "parallel/communicator.h"

#include <math.h>

enum { MOST_VALUES_A_ROW = 64, ROWS_OF_A_CALLER = 4096, BITS = 36 };

struct identity {
    const percep_schema *schema;
    uint64_t sums[MOST_WORKERS];
};

static uint64_t hash_name(const struct dictionary *names, int32_t code) {
    return code < 0 ? 0 : dictionary_entry(names, (size_t)code)->hash;
}

static inline __attribute__((always_inline)) uint32_t
hash_values(const void *values, percep_type type, size_t start, size_t count) {
    uint32_t sum = 0, bits = 0;
    for (uint32_t j = 0; j < count; j++) {
        float value = (float)value_get(values, type, start + j) + 0.0F;
        memcpy(&bits, &value, sizeof bits);
        sum += (bits ^ (bits >> 15)) * (2 * j + 1);
    }
    return sum;
}

static uint64_t hash_row(const percep_schema *schema, const struct block *block, size_t row) {
    const void *values = PART(block, PART_VALUES, void);
    size_t start = block_start(block, row), count = block_start(block, row + 1) - start;
    /* The middle of a long row: the edges of an image or a signal are often blank. */
    start += (count - MIN(count, MOST_VALUES_A_ROW)) / 2;
    count = MIN(count, MOST_VALUES_A_ROW);
    uint64_t hash =
        block->type == PERCEP_FLOAT32   ? hash_values(values, PERCEP_FLOAT32, start, count)
        : block->type == PERCEP_FLOAT64 ? hash_values(values, PERCEP_FLOAT64, start, count)
                                        : hash_values(values, PERCEP_UINT8, start, count);
    for (size_t j = 0; !block->columns && j < count; j++)
        hash += block_index(block, start + j) << 32;
    for (size_t j = 0; j < schema->categories; j++)
        hash =
            31 * hash + hash_name(&schema->levels[j],
                                  PART(block, PART_CODES, int32_t)[row * schema->categories + j]);
    if (schema->texts)
        hash += XXH3_64bits(block_strings(block, row), strlen(block_strings(block, row)));
    hash += hash_values(&(double){block_weight(block, row)}, PERCEP_FLOAT64, 0, 1);
    return random_scramble(hash ^
                           hash_name(&schema->classes, PART(block, PART_LABELS, int32_t)[row]));
}

static percep_status hash_piece(void *context, size_t worker, const struct rows *rows,
                                percep_error *error) {
    struct identity *identity = context;
    uint64_t sum = 0;
    for (size_t i = 0; i < rows->count; i++)
        sum += hash_row(identity->schema, rows->block, rows->index[i]);
    identity->sums[worker] += sum;
    return PERCEP_OK;
}

percep_status data_identify(const percep_data *data, const percep_options *options,
                            double *fingerprint, percep_error *error) {
    struct identity identity = {.schema = &data->schema};
    struct scan scan = scan_plan(view_of(data), options, "profiling", 0);
    scan.context = &identity;
    scan.work = hash_piece;
    /* Beside reading a file a pass is nothing; beside fitting an array it would show. */
    uint64_t sum = 0;
    TRY(data->read_summary ? scan_run(&scan, error) : data_need_rows(data, error));
    for (size_t i = 0; !data->read_summary && i < data->live_rows;
         i += data->live_rows / ROWS_OF_A_CALLER + 1)
        sum += hash_row(&data->schema, &data->block, data->live ? data->live[i] : i);
    for (size_t worker = 0; worker < scan.workers; worker++)
        sum += identity.sums[worker];
    *fingerprint = (double)(sum % ((uint64_t)1 << BITS));
    communicator_sum(&options->communicator, fingerprint, 1);
    *fingerprint = fmod(*fingerprint, ldexp(1, BITS));
    return PERCEP_OK;
}
