#include "encode/signal.h"

#include <math.h>

void signal_view_arrays(struct signal_encoder *signals) {
    const struct transformer *base = &signals->base;
    signals->shape = *ARRAY(base, SIGNAL_SHAPE, struct saved_shape);
    signals->grids = ARRAY(base, SIGNAL_GRIDS, struct channel_grid);
    struct filter_bank *bank = &signals->bank;
    *bank =
        (struct filter_bank){.channels = signals->shape.channels,
                             .group_count = ARRAY_SIZE(base, SIGNAL_GROUPS, struct filter_group),
                             .feature_count = ARRAY_SIZE(base, SIGNAL_FEATURES, uint32_t),
                             .groups = ARRAY(base, SIGNAL_GROUPS, struct filter_group),
                             .filters = ARRAY(base, SIGNAL_FILTERS, struct filter),
                             .features = ARRAY(base, SIGNAL_FEATURES, uint32_t),
                             .shift = ARRAY(base, SIGNAL_SHIFT, float),
                             .scale = ARRAY(base, SIGNAL_SCALE, float)};
    for (size_t g = 0; g < bank->group_count; g++)
        bank->largest_dilation = MAX(bank->largest_dilation, (size_t)bank->groups[g].dilation);
}

static bool encode_batch(const struct signal_encoder *signals, const struct rows *rows,
                         struct pooling_scratch *scratch, const struct tile *tile) {
    struct row_values values[SIGNAL_BATCH_ROWS];
    struct signal batch[SIGNAL_BATCH_ROWS];
    size_t samples = 0, longest = 0;
    for (size_t i = 0; i < tile->rows; i++) {
        values[i] = row_values_of(rows->block, rows->index[i], signals->bank.channels);
        samples += values[i].channels * values[i].stride;
    }
    scratch->samples.size = 0;
    int32_t *next = buffer_extend(&scratch->samples, samples * sizeof *next);
    if (!next)
        return false;
    for (size_t i = 0; i < tile->rows; i++) {
        batch[i] = signal_of(&values[i], signals->grids, next);
        next += values[i].channels * batch[i].length;
        longest = MAX(longest, batch[i].length);
    }
    if (pooling_lines(&signals->bank, longest) > scratch->lines || !scratch->room) {
        free(scratch->room);
        scratch->lines = pooling_lines(&signals->bank, longest);
        if (!(scratch->room = allocate(scratch->lines, LINE_BYTES)))
            return false;
    }
    signals->base.simd->pool_signals(&signals->bank, batch, scratch->room, tile);
    return true;
}

bool signal_encode(const struct signal_encoder *signals, const struct rows *rows,
                   struct pooling_scratch *scratch, struct tile tile) {
    for (size_t done = 0; done < rows->count; done += tile.rows) {
        const struct rows rest = rows_after(*rows, done);
        tile.rows = MIN(rest.count, SIGNAL_BATCH_ROWS);
        if (!encode_batch(signals, &rest, scratch, &tile))
            return false;
        tile.dense = (char *)tile.dense + tile.rows * tile.width * signals->base.simd->real_size;
    }
    return true;
}

void pooling_scratch_free(struct pooling_scratch *scratch) {
    buffer_free(&scratch->samples);
    free(scratch->room);
}

/* The filters that the kept features read, each as 1. A coincidence also reads the two before. */
static void mark_filters(const struct filter_bank *bank, const uint8_t *kept, uint32_t *marks) {
    for (size_t g = 0, first = 0, j = 0; g < bank->group_count;
         first += (size_t)bank->groups[g++].filters)
        for (; j < bank->feature_count &&
               bank->features[j] / STATISTIC_COUNT < first + (size_t)bank->groups[g].filters;
             j++) {
            const size_t filter = bank->features[j] / STATISTIC_COUNT;
            const size_t read =
                bank->features[j] % STATISTIC_COUNT == STATISTIC_COINCIDENCE ? 3 : 1;
            for (size_t back = 0; kept[j] && back < read && first + back <= filter; back++)
                marks[filter - back] = 1;
        }
}

/* Each mark becomes the filter's new place. */
static void keep_filters(struct transformer *base, uint32_t *marks) {
    struct filter_group *groups = ARRAY(base, SIGNAL_GROUPS, struct filter_group);
    struct filter *filters = ARRAY(base, SIGNAL_FILTERS, struct filter);
    size_t group_count = 0, filter_count = 0;
    for (size_t g = 0, f = 0; g < ARRAY_SIZE(base, SIGNAL_GROUPS, struct filter_group); g++) {
        const size_t first = filter_count, end = f + (size_t)groups[g].filters;
        for (; f < end; f++)
            if (marks[f]) {
                filters[filter_count] = filters[f];
                marks[f] = (uint32_t)filter_count++;
            }
        groups[g].filters = (int32_t)(filter_count - first);
        if (groups[g].filters)
            groups[group_count++] = groups[g];
    }
    base->arrays[SIGNAL_GROUPS].size = group_count * sizeof *groups;
    base->arrays[SIGNAL_FILTERS].size = filter_count * sizeof *filters;
}

percep_status signal_keep_features(struct encoder *encoder, const uint8_t *kept,
                                   percep_error *error) {
    struct transformer *base = &signals_of(encoder)->base;
    uint32_t *places = allocate(ARRAY_SIZE(base, SIGNAL_FILTERS, struct filter), sizeof *places);
    TRY(need_memory(places, error));
    mark_filters(&signals_of(encoder)->bank, kept, places);
    keep_filters(base, places);
    uint32_t *features = ARRAY(base, SIGNAL_FEATURES, uint32_t);
    size_t count = 0;
    for (size_t j = 0; j < base->columns; j++) {
        if (!kept[j])
            continue;
        features[count] =
            places[features[j] / STATISTIC_COUNT] * STATISTIC_COUNT + features[j] % STATISTIC_COUNT;
        ARRAY(base, SIGNAL_SHIFT, float)[count] = ARRAY(base, SIGNAL_SHIFT, float)[j];
        ARRAY(base, SIGNAL_SCALE, float)[count++] = ARRAY(base, SIGNAL_SCALE, float)[j];
    }
    free(places);
    base->arrays[SIGNAL_FEATURES].size = count * sizeof *features;
    base->arrays[SIGNAL_SHIFT].size = base->arrays[SIGNAL_SCALE].size = count * sizeof(float);
    return encoder_prepare(encoder, error);
}
