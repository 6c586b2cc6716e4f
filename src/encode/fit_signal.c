/* The filters are MiniRocket's (Dempster, Schmidt and Webb, 2021), with thresholds drawn from their
 * outputs on training signals. Differences, runs and positions are from MultiRocket (Tan and
 * others, 2022). Coincidences count local shapes whatever their size, as Hydra's contests do. */
#include "encode/fit_signal.h"

#include "base/random.h"
#include "encode/signal.h"
#include "encode/survey_signals.h"
#include "simd/elementary.h"

#include <math.h>

enum { GROUPS = 120, FILTERS = GROUPS * MOST_GROUP_FILTERS, FEATURES = FILTERS * STATISTIC_COUNT };

struct fit {
    struct signal_encoder *signals;
    struct signal_survey survey;
    struct random random;
    int32_t *samples;
    struct signal examples[MOST_EXAMPLES];
    size_t order[MOST_EXAMPLES];
    double *sums; /* the arrays of a struct column_sums */
    struct example_scratch {
        struct pooling_scratch pooling;
        void *features;
    } scratch[MOST_WORKERS];
};

percep_status need_samples(const percep_data *data, percep_error *error) {
    const percep_schema *schema = &data->schema;
    if (schema->categories || schema->texts)
        return fail(error, PERCEP_BAD_DATA,
                    "a signal is numbers alone, and column '%s' is not; leave it out with --ignore",
                    schema_input_name(schema, schema->texts ? ROLE_TEXT : ROLE_CATEGORY, 0));
    if (!data->channels && !data->block.columns)
        return fail(error, PERCEP_BAD_DATA, "a signal needs every sample, and the data is sparse");
    return PERCEP_OK;
}

/* From 1 to below `limit`, evenly in its logarithm. */
static int32_t log_uniform(double limit, double share) {
    return (int32_t)fmax(portable_exp(share * portable_log(limit)), 1);
}

static void draw_channels(struct random *random, size_t number, size_t channels,
                          struct filter_group *group) {
    const size_t most = MIN(channels, MOST_MIXED_CHANNELS);
    group->channel_count = MIN(log_uniform((double)most + 1, random_unit(random)), (int32_t)most);
    /* The first channels go round in turn, so that none is passed over. */
    const size_t turn = channels > GROUPS ? number * channels / GROUPS : number % channels;
    for (int32_t c = 0; c < group->channel_count;) {
        group->channels[c] = (int32_t)(c ? random_below(random, channels) : turn);
        group->signs[c] = random_below(random, 2) ? 1 : -1;
        bool repeated = false;
        for (int32_t earlier = 0; earlier < c; earlier++)
            repeated |= group->channels[earlier] == group->channels[c];
        c += !repeated;
    }
}

static struct filter_group draw_group(struct fit *fit, size_t number) {
    enum { FORMS = 4 }; /* differenced or not, padded or not */
    struct random *random = &fit->random;
    const size_t round = number / FORMS, form = (number + round) % FORMS;
    const double widest = fmax((double)(fit->survey.median_length - 2) / (FILTER_TAPS - 1), 1);
    const double share = ((double)round + random_unit(random)) * FORMS / GROUPS;
    struct filter_group group = {
        .filters = MOST_GROUP_FILTERS,
        .dilation = fit->survey.median_length > FILTER_TAPS ? log_uniform(widest, share) : 1,
        .differenced = (int32_t)(form % 2),
        .padded = (int32_t)(form / 2)};
    /* Taps that lie far apart read noise unless they average what lies between. */
    size_t most_smoothing = fit->survey.median_length > 2 * FILTER_TAPS;
    while (most_smoothing < MOST_SMOOTHING && group.dilation >> most_smoothing > 1)
        most_smoothing++;
    group.smoothing = (int32_t)random_below(random, most_smoothing + 1);
    draw_channels(random, number, fit->survey.channels, &group);
    return group;
}

static int32_t mixed_at(const struct filter_group *group, struct signal signal, size_t t) {
    int32_t sum = 0;
    for (int32_t c = 0; c < group->channel_count; c++)
        sum += group->signs[c] * signal.samples[(size_t)group->channels[c] * signal.length + t];
    return sum;
}

static int32_t series_at(const struct filter_group *group, struct signal signal, size_t t) {
    const size_t span = (size_t)1 << group->smoothing;
    if (group->differenced)
        return mixed_at(group, signal, t + span) - mixed_at(group, signal, t);
    int32_t sum = 0;
    for (size_t i = 0; i < span; i++)
        sum += mixed_at(group, signal, t + i);
    return sum >> group->smoothing;
}

/* The filter's output at a random place in a random example. */
static int32_t draw_threshold(struct fit *fit, const struct filter_group *group,
                              const struct filter *filter) {
    const struct signal signal =
        fit->examples[random_below(&fit->random, fit->survey.examples.rows)];
    const size_t length = series_length(group, signal.length),
                 margin = series_margin(group, length);
    const size_t t = margin + random_below(&fit->random, length - 2 * margin);
    int32_t output = 0;
    for (int32_t tap = 0; tap < FILTER_TAPS; tap++) {
        const size_t at = t + (size_t)((tap - FILTER_TAPS / 2) * group->dilation); /* may wrap */
        const bool heavy =
            tap == filter->taps[0] || tap == filter->taps[1] || tap == filter->taps[2];
        output += at < length ? (heavy ? 2 : -1) * series_at(group, signal, at) : 0;
    }
    return output;
}

static void draw_bank(struct fit *fit) {
    struct buffer *arrays = fit->signals->base.arrays;
    for (size_t g = 0; g < GROUPS; g++) {
        const struct filter_group group = draw_group(fit, g);
        buffer_add(&arrays[SIGNAL_GROUPS], &group, sizeof group);
        bool taken[1 << FILTER_TAPS] = {};
        for (int32_t f = 0; f < group.filters;) {
            size_t taps[FILTER_TAPS];
            random_order(&fit->random, taps, FILTER_TAPS);
            const size_t pattern = 1U << taps[0] | 1U << taps[1] | 1U << taps[2];
            if (taken[pattern])
                continue;
            taken[pattern] = true;
            struct filter filter = {.taps = {(int32_t)taps[0], (int32_t)taps[1], (int32_t)taps[2]}};
            for (size_t k = 0; k < COUNT_OF(filter.thresholds); k++)
                filter.thresholds[k] = draw_threshold(fit, &group, &filter);
            buffer_add(&arrays[SIGNAL_FILTERS], &filter, sizeof filter);
            f++;
        }
    }
    for (uint32_t j = 0; j < FEATURES; j++)
        BUFFER_PUSH(&arrays[SIGNAL_FEATURES], uint32_t, j);
}

static struct rows batch_of(const struct fit *fit, size_t piece) {
    const size_t first = piece * SIGNAL_BATCH_ROWS;
    return (struct rows){&fit->survey.examples, fit->order + first,
                         .count = MIN(SIGNAL_BATCH_ROWS, fit->survey.examples.rows - first)};
}

static percep_status pool_examples(void *context, size_t worker, size_t piece,
                                   percep_error *error) {
    struct fit *fit = context;
    struct example_scratch *scratch = &fit->scratch[worker];
    const struct rows rows = batch_of(fit, piece);
    if (!scratch->features)
        scratch->features =
            allocate((size_t)SIGNAL_BATCH_ROWS * FEATURES, fit->signals->base.simd->real_size);
    return need_memory(
        scratch->features &&
            signal_encode(fit->signals, &rows, &scratch->pooling,
                          (struct tile){.width = FEATURES, .dense = scratch->features}),
        error);
}

static struct column_sums sums_of(const struct fit *fit) {
    double *sums = fit->sums;
    const size_t n = FEATURES;
    return (struct column_sums){sums,         sums + n,     sums + 2 * n, sums + 3 * n,
                                sums + 4 * n, sums + 5 * n, sums + 6 * n};
}

static percep_status sum_examples(void *context, size_t worker, size_t piece, percep_error *error) {
    const struct fit *fit = context;
    const struct simd *simd = fit->signals->base.simd;
    const struct dense_rows features = {fit->scratch[worker].features,
                                        simd->real_size == sizeof(float) ? PERCEP_FLOAT32
                                                                         : PERCEP_FLOAT64,
                                        batch_of(fit, piece).count, .columns = FEATURES};
    const struct column_sums sums = sums_of(fit);
    for (size_t j = 0; !piece && j < FEATURES; j++)
        fit->sums[j] = value_get(features.values, features.type, j);
    simd->sum_columns(&features, fit->order, features.rows, &sums);
    return PERCEP_OK;
}

/* A feature that is constant on the examples may yet vary on rarer rows, so none is dropped. */
static percep_status standardise(struct fit *fit, const percep_options *settings,
                                 percep_error *error) {
    const size_t rows = fit->survey.examples.rows;
    TRY(need_memory(NEW(fit->sums, (size_t)7 * FEATURES), error));
    struct pipeline pipeline = {
        .context = fit,
        .workers = pipeline_workers(settings->threads, rows * FEATURES * sizeof(double)),
        .pieces = divide_up(rows, SIGNAL_BATCH_ROWS),
        .work = pool_examples,
        .commit = sum_examples,
        .listener = &settings->listener,
        .stage = "profiling"};
    TRY(pipeline_run(&pipeline, error));
    const struct column_sums sums = sums_of(fit);
    const double least_share = 0.1 / (double)fit->survey.median_length;
    for (size_t j = 0; j < FEATURES; j++) {
        const double offset = sums.sum[j] / (double)rows;
        const double variance = fmax(sums.squares[j] / (double)rows - offset * offset, 0);
        const double least = j % STATISTIC_COUNT == STATISTIC_LARGEST ? 1 : least_share;
        BUFFER_PUSH(&fit->signals->base.arrays[SIGNAL_SHIFT], float,
                    (float)(sums.pivot[j] + offset));
        BUFFER_PUSH(&fit->signals->base.arrays[SIGNAL_SCALE], float,
                    (float)(1 / sqrt(variance + least * least)));
    }
    return PERCEP_OK;
}

static percep_status count_channels(const struct fitting *fitting, size_t *channels,
                                    percep_error *error) {
    const percep_data *data = fitting->view.data;
    const size_t given = fitting->settings->channels;
    TRY(need_samples(data, error));
    *channels = data->channels ? data->channels : MAX(given, 1);
    if (given && given != *channels)
        return fail(error, PERCEP_BAD_USAGE, "--channels is %zu, and the data has %zu", given,
                    *channels);
    if (data->block.columns % *channels)
        return fail(error, PERCEP_BAD_DATA,
                    "a row has %zu samples, which do not divide into the %zu of --channels",
                    data->block.columns, *channels);
    return PERCEP_OK;
}

static percep_status fit_all(struct fit *fit, const struct fitting *fitting, percep_error *error) {
    struct buffer *arrays = fit->signals->base.arrays;
    struct signal_survey *survey = &fit->survey;
    percep_schema *schema = fitting->schema;
    TRY(count_channels(fitting, &survey->channels, error));
    TRY(survey_signals(fitting, survey, &arrays[SIGNAL_GRIDS], error));
    if (!schema->names.size && !fitting->view.data->block.columns)
        schema->numbers = survey->channels * survey->longest;
    schema->indexed = false;
    const struct saved_shape shape = {(uint32_t)survey->channels, (uint32_t)survey->shortest,
                                      (uint32_t)survey->longest, (uint32_t)schema->window,
                                      (uint32_t)schema->step};
    buffer_add(&arrays[SIGNAL_SHAPE], &shape, sizeof shape);

    TRY(need_memory(NEW(fit->samples, block_start(&survey->examples, survey->examples.rows)),
                    error));
    for (size_t i = 0; i < survey->examples.rows; i++) {
        const struct row_values row = row_values_of(&survey->examples, i, survey->channels);
        fit->examples[i] = signal_of(&row, (const struct channel_grid *)arrays[SIGNAL_GRIDS].bytes,
                                     fit->samples + row.start);
        fit->order[i] = i;
    }
    draw_bank(fit);
    for (size_t i = 0; i < MOST_ARRAYS; i++)
        TRY(need_memory(!arrays[i].failed, error));
    signal_view_arrays(fit->signals);
    return standardise(fit, fitting->settings, error);
}

percep_status fit_signal(struct transformer *base, const struct fitting *fitting,
                         percep_error *error) {
    if (!fits_signals(fitting))
        return PERCEP_OK;
    struct fit fit = {(struct signal_encoder *)base,
                      .random = random_stream(fitting->settings->seed, RANDOM_FILTERS, 1)};
    const percep_status status = fit_all(&fit, fitting, error);
    block_free(&fit.survey.examples);
    free(fit.samples);
    free(fit.sums);
    for (size_t i = 0; i < MOST_WORKERS; i++) {
        pooling_scratch_free(&fit.scratch[i].pooling);
        free(fit.scratch[i].features);
    }
    return status;
}
