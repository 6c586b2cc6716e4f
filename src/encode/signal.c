#include "encode/signal.h"

#include "encode/fit_signal.h"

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

static bool within(int64_t value, int64_t low, int64_t high) {
    return value >= low && value <= high;
}

static bool group_consistent(const struct filter_group *group, const struct saved_shape *shape) {
    bool consistent = within(group->filters, 1, MOST_GROUP_FILTERS) &&
                      within(group->dilation, 1, shape->longest) &&
                      within(group->smoothing, 0, MOST_SMOOTHING) &&
                      within(group->differenced, 0, 1) && within(group->padded, 0, 1) &&
                      within(group->channel_count, 1, MOST_MIXED_CHANNELS);
    for (int32_t c = 0; consistent && c < group->channel_count; c++)
        consistent = within(group->channels[c], 0, shape->channels - 1) &&
                     (group->signs[c] == 1 || group->signs[c] == -1);
    return consistent;
}

static bool bank_consistent(const struct signal_encoder *signals) {
    const struct filter_bank *bank = &signals->bank;
    const struct buffer *arrays = signals->base.arrays;
    size_t filters = 0;
    for (size_t g = 0; g < bank->group_count; filters += (size_t)bank->groups[g++].filters)
        if (!group_consistent(&bank->groups[g], &signals->shape))
            return false;
    bool consistent = arrays[SIGNAL_FILTERS].size == filters * sizeof(struct filter) &&
                      arrays[SIGNAL_SHIFT].size == bank->feature_count * sizeof(float) &&
                      arrays[SIGNAL_SCALE].size == bank->feature_count * sizeof(float);
    for (size_t i = 0; consistent && i < 3 * filters; i++)
        consistent = within(bank->filters[i / 3].taps[i % 3], 0, FILTER_TAPS - 1) &&
                     within(bank->filters[i / 3].thresholds[i % 3], -OUTPUT_LIMIT, OUTPUT_LIMIT);
    for (size_t j = 0; consistent && j < bank->feature_count; j++)
        consistent = bank->features[j] < filters * STATISTIC_COUNT &&
                     (!j || bank->features[j - 1] < bank->features[j]) &&
                     fabsf(bank->shift[j]) <= OUTPUT_LIMIT && bank->scale[j] > 0 &&
                     isfinite(bank->scale[j]);
    return consistent && bank->feature_count;
}

static bool shape_consistent(const struct signal_encoder *signals) {
    const struct saved_shape *shape = &signals->shape;
    const percep_schema *schema = signals->base.schema;
    bool consistent =
        within(shape->channels, 1, MOST_COLUMNS) && within(shape->shortest, 1, shape->longest) &&
        shape->longest <= MOST_SAMPLES_A_CHANNEL && !schema->categories && !schema->texts &&
        (shape->window ? within(shape->window, shape->longest, MOST_SAMPLES_A_CHANNEL) &&
                             shape->step && schema->numbers == shape->channels
                       : schema->numbers % shape->channels == 0) &&
        signals->base.arrays[SIGNAL_GRIDS].size == shape->channels * sizeof *signals->grids;
    for (size_t c = 0; consistent && c < shape->channels; c++)
        consistent = isnormal(signals->grids[c].scale) && isfinite(signals->grids[c].centre);
    return consistent;
}

static percep_status prepare(struct transformer *base, percep_error *error) {
    struct signal_encoder *signals = (struct signal_encoder *)base;
    if (!base->arrays[SIGNAL_SHAPE].size)
        return PERCEP_OK;
    TRY(need_consistent(base->arrays[SIGNAL_SHAPE].size == sizeof signals->shape, error));
    signal_view_arrays(signals);
    base->columns = signals->bank.feature_count;
    return need_consistent(shape_consistent(signals) && bank_consistent(signals), error);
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

/* Only data that states its channels may have another length. A plain table of another width more
 * likely has other channels, or a column too many. */
static percep_status bind(struct binding *binding, percep_error *error) {
    const struct signal_encoder *signals = (const struct signal_encoder *)binding->transformer;
    const percep_data *data = binding->data;
    const size_t channels = signals->bank.channels, numbers = signals->base.schema->numbers;
    const size_t values = signals->shape.window ? channels * signals->shape.window : numbers;
    TRY(need_samples(data, error));
    if (data->channels && data->channels != channels)
        return fail(error, PERCEP_BAD_DATA, "the model needs %zu channel%s, and the data has %zu",
                    channels, plural(channels), data->channels);
    if (!data->channels && data->block.columns != values)
        return fail(error, PERCEP_BAD_DATA,
                    "the model needs %zu channel%s of %zu samples, and the data has %zu columns",
                    channels, plural(channels), values / channels, data->block.columns);
    return PERCEP_OK;
}

static percep_status check(const struct binding *binding, const struct rows *rows,
                           percep_error *error) {
    const struct signal_encoder *signals = (const struct signal_encoder *)binding->transformer;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t number = block_row_number(rows->block, rows->index[i]);
        const struct row_values row =
            row_values_of(rows->block, rows->index[i], signals->bank.channels);
        TRY(row_check(&row, number, error));
        const size_t length = row_length(&row);
        if (length < FILTER_TAPS && 2 * length < signals->shape.shortest)
            return fail(
                error, PERCEP_BAD_DATA,
                "row %zu has %zu sample%s, fewer than the %d of a filter; the model learned "
                "from signals of at least %u",
                number + 1, length, plural(length), FILTER_TAPS, signals->shape.shortest);
    }
    return PERCEP_OK;
}

static bool apply(const struct binding *binding, const struct rows *rows,
                  const struct encoded *out) {
    const struct signal_encoder *signals = (const struct signal_encoder *)binding->transformer;
    for (size_t i = 0; i < rows->count; i++) {
        const struct row_values row =
            row_values_of(rows->block, rows->index[i], signals->bank.channels);
        const size_t length = row_length(&row);
        *out->unseen += 2 * length < signals->shape.shortest || length / 2 > signals->shape.longest;
    }
    return signal_encode(signals, rows, out->scratch, out->dense);
}

static void list(const struct transformer *base, bool every_index, struct buffer *features) {
    const struct filter_bank *bank = &((const struct signal_encoder *)base)->bank;
    for (size_t j = 0; j < base->columns; j++)
        feature_add(features, (struct feature){ROLE_NUMBER, j, .dense = true, .place = j,
                                               .shift = bank->shift[j], .scale = bank->scale[j],
                                               .used = true, .position = j});
}

static void unbind(struct binding *binding) {
    for (size_t worker = 0; worker < binding->workers; worker++)
        pooling_scratch_free(binding_scratch(binding, worker));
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

const struct transform signal_transform = {
    .arrays = {[SIGNAL_SHAPE] = {"signal.shape", "U32"},
               [SIGNAL_GRIDS] = {"signal.grids", "F64"},
               [SIGNAL_GROUPS] = {"signal.groups", "I32"},
               [SIGNAL_FILTERS] = {"signal.filters", "I32"},
               [SIGNAL_FEATURES] = {"signal.features", "U32"},
               [SIGNAL_SHIFT] = {"signal.shift", "F32"},
               [SIGNAL_SCALE] = {"signal.scale", "F32"}},
    .size = sizeof(struct signal_encoder),
    .scratch_size = sizeof(struct pooling_scratch),
    .fit = fit_signal,
    .prepare = prepare,
    .apply = apply,
    .list = list,
    .bind = bind,
    .check = check,
    .unbind = unbind,
    .unseen_notice = "saw %zu signal%s under half or over twice the length of any in training"};
