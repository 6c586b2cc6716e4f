
#include "encode/fit_columns.h"
#include "encode/densify.h"
#include "parallel/communicator.h"

#include <math.h>

/* Fixed, so that sums round the same way whatever the type of the values. */
enum { PIECE_ROWS = 1024 };

struct moments {
    double count, mean, deviations, low, high; /* `deviations` is the sum of their squares */
};

struct profile {
    const struct number_scaler *scaler;
    const struct simd *simd;
    size_t columns, padded;
    struct moments *moments;
    struct profile_scratch {
        double *sums;
        struct densified densified;
    } * scratch;
};

/* Chan, Golub and LeVeque's update. */
static void merge(struct moments *into, struct moments more) {
    if (more.count == 0)
        return;
    double gap = more.mean - into->mean, share = more.count / (into->count + more.count);
    into->deviations += more.deviations + (into->count > 0 ? gap * gap * into->count * share : 0);
    into->mean += gap * share;
    into->count += more.count;
    into->low = MIN(into->low, more.low);
    into->high = MAX(into->high, more.high);
}

static struct column_sums sums_of(const struct profile *profile, size_t worker) {
    double *sums = profile->scratch[worker].sums;
    size_t n = profile->padded;
    return (struct column_sums){sums,         sums + n,     sums + 2 * n,
                                sums + 3 * n, sums + 4 * n, sums + 5 * n};
}

static void begin_sums(const struct profile *profile, size_t worker,
                       const struct dense_rows *source, const size_t *index, size_t count) {
    struct column_sums sums = sums_of(profile, worker);
    for (size_t j = 0; j < profile->columns; j++) {
        double first = NAN;
        for (size_t i = 0; i < count && isnan(first); i++)
            first = value_get(source->values, source->type, index[i] * source->columns + j);
        first = profile->simd->real_size == sizeof(float) ? (float)first : first;
        profile->scratch[worker].sums[j] = isfinite(first) ? first : 0;
        sums.count[j] = sums.sum[j] = sums.squares[j] = 0;
        sums.low[j] = INFINITY;
        sums.high[j] = -INFINITY;
    }
}

static percep_status sum_piece(void *context, size_t worker, const struct rows *rows,
                               percep_error *error) {
    const struct profile *profile = context;
    struct column_sums sums = sums_of(profile, worker);
    struct rows some = {0};
    for (size_t first = 0; first < rows->count; first += some.count) {
        struct dense_rows source;
        some = rows_after(*rows, first);
        TRY(need_memory(
            densify(&profile->scratch[worker].densified, profile->scaler, &some, &source), error));
        if (!first)
            begin_sums(profile, worker, &source, some.index, some.count);
        profile->simd->sum_columns(&source, some.index, some.count, &sums);
    }
    return PERCEP_OK;
}

static percep_status merge_piece(void *context, size_t worker, const struct rows *rows,
                                 percep_error *error) {
    const struct profile *profile = context;
    struct column_sums sums = sums_of(profile, worker);
    for (size_t j = 0; j < profile->columns; j++) {
        double offset = sums.sum[j] / sums.count[j];
        merge(&profile->moments[j],
              (struct moments){sums.count[j], sums.pivot[j] + offset,
                               sums.squares[j] - sums.sum[j] * offset, sums.low[j], sums.high[j]});
    }
    return PERCEP_OK;
}

static void clear_moments(const struct profile *profile) {
    for (size_t j = 0; j < profile->columns; j++)
        profile->moments[j] = (struct moments){.low = INFINITY, .high = -INFINITY};
}

static percep_status merge_ranks(const struct profile *profile, const percep_team *communicator,
                                 percep_error *error) {
    struct buffer all = {0};
    buffer_add(&all, profile->moments, profile->columns * sizeof *profile->moments);
    percep_status status = communicator_gather(communicator, &all, error);
    clear_moments(profile);
    for (size_t i = 0; status == PERCEP_OK && i < all.size / sizeof(struct moments); i++)
        merge(&profile->moments[i % profile->columns], ((struct moments *)all.bytes)[i]);
    buffer_free(&all);
    return status;
}

static percep_status measure(const struct fitting *fitting, struct profile *profile,
                             bool double_precision, percep_error *error) {
    struct scan scan = scan_plan(fitting->view, fitting->settings, "profiling", 0);
    scan.piece_rows = PIECE_ROWS;
    scan.context = profile;
    scan.work = sum_piece;
    scan.commit = merge_piece;
    profile->simd = simd_choose(double_precision);
    clear_moments(profile);
    bool ready = NEW(profile->scratch, scan.workers);
    for (size_t i = 0; ready && i < scan.workers; i++)
        ready = NEW(profile->scratch[i].sums, 6 * profile->padded);
    percep_status status = ready ? scan_run(&scan, error) : fail_memory(error);
    for (size_t i = 0; profile->scratch && i < scan.workers; i++) {
        free(profile->scratch[i].sums);
        densified_free(&profile->scratch[i].densified);
    }
    free(profile->scratch);
    TRY(status);
    return communicator_present(&fitting->settings->communicator)
               ? merge_ranks(profile, &fitting->settings->communicator, error)
               : PERCEP_OK;
}

static percep_status refuse_column(const struct number_scaler *scaler, size_t column,
                                   const char *problem, percep_error *error) {
    size_t input = scaler->column_of.size ? keymap_keys(&scaler->column_of)[column] : column;
    const char *name = schema_input_name(scaler->base.schema, ROLE_NUMBER, input);
    if (name)
        return fail(error, PERCEP_BAD_DATA, "column '%s' %s", name, problem);
    return fail(error, PERCEP_BAD_DATA, "the feature with index %zu %s", input, problem);
}

static percep_status scale_column(struct number_scaler *scaler, const struct fitting *fitting,
                                  size_t column, struct moments moments, percep_error *error) {
    const percep_options *settings = fitting->settings;
    if (moments.count == 0)
        moments = (struct moments){0};
    double range = moments.high - moments.low, rows = (double)fitting->rows;
    if (isinf(moments.low) || isinf(moments.high))
        return refuse_column(scaler, column, "contains infinity", error);
    double mean = range > 0 ? moments.mean : moments.low;
    double spread = range > 0 ? sqrt(moments.deviations / moments.count) : 0;
    if (range > 0 && !isnormal(spread)) /* The squares overflowed or vanished. */
        spread = range / 2;

    double shift = 0, scale = 1;
    if (settings->scale == SCALE_AUTO) {
        shift = settings->no_bias ? 0 : mean;
        double size = settings->no_bias ? hypot(mean, spread) : spread;
        scale = size > 0 ? 1 / size : 1;
    }
    if (!isfinite(range) || !isfinite(mean) || !isfinite(scale))
        return refuse_column(scaler, column, "has values too extreme to work with; rescale it",
                             error);
    double offset = (mean - shift) * scale, deviation = spread * scale;
    fitting->facts->mean_squared_norm +=
        offset * offset + deviation * deviation * moments.count / rows;
    fitting->facts->filled += (size_t)(rows - moments.count);

    /* The model records the very numbers that the kernels use. */
    bool narrow = !scaler->base.wide && scaler->base.simd->real_size == sizeof(float);
    const double values[] = {shift, scale, mean, moments.low, moments.high};
    for (enum number_array array = ARRAY_SHIFT; array <= ARRAY_HIGH; array++)
        BUFFER_PUSH(&scaler->base.arrays[array], double,
                    narrow ? (float)values[array] : values[array]);
    return PERCEP_OK;
}

static percep_status fit(struct number_scaler *scaler, const struct fitting *fitting,
                         struct profile *profile, percep_error *error) {
    TRY(measure(fitting, profile, scaler->base.simd->real_size == sizeof(double), error));
    for (size_t j = 0; scaler->base.simd->real_size == sizeof(float) && j < profile->columns; j++)
        scaler->base.wide |=
            profile->moments[j].low < profile->moments[j].high
                ? !floats_suffice(profile->moments[j].low, profile->moments[j].high)
                : profile->moments[j].count > 0 && !(fabs(profile->moments[j].low) < 1e18);
    if (scaler->base.wide)
        TRY(measure(fitting, profile, true, error));
    for (size_t j = 0; j < profile->columns; j++)
        TRY(scale_column(scaler, fitting, j, profile->moments[j], error));
    return PERCEP_OK;
}

percep_status fit_columns(struct number_scaler *scaler, const struct fitting *fitting,
                          percep_error *error) {
    scaler->base.columns =
        scaler->base.slots ? scaler->column_of.size : scaler->base.schema->numbers;
    if (!scaler->base.columns)
        return PERCEP_OK;
    struct profile profile = {.scaler = scaler,
                              .columns = scaler->base.columns,
                              .padded =
                                  round_up(scaler->base.columns, LINE_BYTES / sizeof(double))};
    TRY(need_memory(NEW(profile.moments, profile.columns), error));
    percep_status status = fit(scaler, fitting, &profile, error);
    free(profile.moments);
    return status;
}
