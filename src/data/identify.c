/* The hash is of what rows mean, not of how they are stored: numbers as floats, codes by name. */
#include "base/hash.h"
#include "data/data.h"

enum { ROWS_SAMPLED = 64, VALUES_SAMPLED = 256 };

static uint64_t hash_text(uint64_t hash, const char *text) {
    return XXH3_64bits_withSeed(text, strlen(text), hash);
}

static uint64_t hash_row(uint64_t hash, const percep_schema *schema, const struct block *block,
                         size_t row) {
    size_t start = block_start(block, row),
           count = MIN(block_start(block, row + 1) - start, VALUES_SAMPLED);
    float values[VALUES_SAMPLED];
    for (size_t j = 0; j < count; j++) {
        values[j] = (float)value_get(PART(block, PART_VALUES, void), block->type, start + j);
        values[j] = values[j] == values[j] ? values[j] + 0.0F : 0;
    }
    hash = XXH3_64bits_withSeed(values, count * sizeof *values, hash);
    for (size_t j = 0; j < schema->categories; j++) {
        int32_t code = PART(block, PART_CODES, int32_t)[row * schema->categories + j];
        hash = hash_text(hash, code < 0 ? "" : dictionary_name(&schema->levels[j], (size_t)code));
    }
    return schema->texts ? hash_text(hash, block_strings(block, row)) : hash;
}

static percep_status hash_spool(const percep_data *data, uint64_t *hash, percep_error *error) {
    struct buffer scratch = {0};
    struct block segment = {0};
    percep_status status = PERCEP_OK;
    for (size_t i = 0; status == PERCEP_OK && i < data->spool->segments;
         i += data->spool->segments / ROWS_SAMPLED + 1) {
        block_clear(&segment);
        status = spool_read(data->spool, i, &scratch, &segment, error);
        if (status == PERCEP_OK)
            *hash = hash_row(*hash, &data->schema, &segment, 0);
    }
    buffer_free(&scratch);
    block_free(&segment);
    return status;
}

percep_status data_identify(const percep_data *data, double *fingerprint, percep_error *error) {
    uint64_t hash = data->live_rows;
    if (data->spool)
        TRY(hash_spool(data, &hash, error));
    for (size_t i = 0; !data->spool && i < data->live_rows; i += data->live_rows / ROWS_SAMPLED + 1)
        hash = hash_row(hash, &data->schema, &data->block, data->live ? data->live[i] : i);
    *fingerprint = (double)(hash >> 28);
    return PERCEP_OK;
}
