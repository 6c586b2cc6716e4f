/* The operations of the transform of signals. */
#include "encode/fit_signal.h"
#include "encode/signal.h"

#include <math.h>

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
                     fabsf(bank->shift[j]) <= (float)OUTPUT_LIMIT && bank->scale[j] > 0 &&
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
