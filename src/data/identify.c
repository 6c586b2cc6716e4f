/* A sum of one hash per row, so that it does not depend on how the rows are ordered, stored or
 * shared out. Each hash is of what the row means to a model: numbers as it rounds them, and codes
 * by their names. */
#include "data/identify.h"

#include <math.h>

#include "base/hash.h"
#include "base/random.h"
#include "data/targets.h"
#include "parallel/communicator.h"

enum { BITS = 36, VALUES_IN_VERSION_1 = 64 };

static uint64_t hash_name(const struct dictionary *names, int32_t code) {
    return code < 0 ? 0 : dictionary_entry(names, (size_t)code)->hash;
}

static uint64_t hash_row(const struct identity *identity, const struct simd *simd,
                         const struct block *block, size_t row) {
    const percep_schema *schema = identity->schema;
    const bool brief = identity->detail == IDENTITY_OF_VERSION_1;
    size_t start = block_start(block, row), count = block_start(block, row + 1) - start;
    if (brief && count > VALUES_IN_VERSION_1) {
        start += (count - VALUES_IN_VERSION_1) / 2;
        count = VALUES_IN_VERSION_1;
    }
    uint64_t hash = simd->hash_values(PART(block, PART_VALUES, void), block->type, start, count),
             indices = 0;
    for (size_t j = 0; !block->columns && j < count; j++)
        indices += block_index(block, start + j) * (brief ? 1 : 2 * j + 1);
    hash += indices << 32;
    for (size_t j = 0; j < schema->categories; j++)
        hash =
            31 * hash + hash_name(&schema->levels[j],
                                  PART(block, PART_CODES, int32_t)[row * schema->categories + j]);
    const char *text = schema->texts ? block_strings(block, row) : nullptr;
    for (size_t j = 0; j < (brief ? MIN(schema->texts, 1) : schema->texts);
         j++, text += strlen(text) + 1)
        hash += XXH3_64bits_withSeed(text, strlen(text), j);
    if (brief || block_weight(block, row) != 1)
        hash += simd->hash_values(&(double){block_weight(block, row)}, PERCEP_FLOAT64, 0, 1);
    const struct list labels =
        schema->target == TARGET_CLASS ? (struct list){} : block_targets(block, row);
    for (size_t j = 0; j < labels.count; j++)
        hash = 31 * hash + hash_name(&schema->classes, labels.of[j]);
    if (schema->target != TARGET_CLASS)
        return random_scramble(hash);
    return random_scramble(hash ^
                           hash_name(&schema->classes, PART(block, PART_LABELS, int32_t)[row]));
}

void identity_add(struct identity *identity, size_t worker, const struct rows *rows) {
    const struct simd *simd = simd_choose(identity->detail == IDENTITY_OF_DOUBLES);
    uint64_t sum = 0;
    for (size_t i = 0; i < rows->count; i++)
        sum += hash_row(identity, simd, rows->block, rows->index[i]);
    identity->sums[worker] += sum;
}

double identity_total(const struct identity *identity, const percep_team *communicator) {
    uint64_t sum = 0;
    for (size_t worker = 0; worker < MOST_WORKERS; worker++)
        sum += identity->sums[worker];
    double total = (double)(sum % ((uint64_t)1 << BITS));
    communicator_sum(communicator, &total, 1);
    return fmod(total, ldexp(1, BITS));
}

static percep_status hash_piece(void *context, size_t worker, const struct rows *rows,
                                percep_error *error) {
    identity_add(context, worker, rows);
    return PERCEP_OK;
}

percep_status data_identify(const percep_data *data, const percep_options *options,
                            enum identity_detail detail, double *fingerprint, percep_error *error) {
    struct identity identity = {.schema = &data->schema, .detail = detail};
    struct scan scan = scan_plan(view_of(data), options, "profiling", 0);
    scan.context = &identity;
    scan.work = hash_piece;
    TRY(scan_run(&scan, error));
    *fingerprint = identity_total(&identity, &options->communicator);
    return PERCEP_OK;
}
