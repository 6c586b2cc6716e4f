#include "encode/fit_columns.h"

#include "encode/moments.h"

enum {
    SETTLED_VALUES = 1000, /* after which a column keeps its scaling, unless that is overturned */
    MOST_TYPICAL_SIZE = 3, /* once scaled, of the values other than 0 */
};

static percep_status refuse_column(const struct number_scaler *scaler, size_t column,
                                   const char *problem, percep_error *error) {
    size_t input = scaler_input(scaler, column);
    const char *name = schema_input_name(scaler->base.schema, ROLE_NUMBER, input);
    if (name)
        return fail(error, PERCEP_BAD_DATA, "column '%s' %s", name, problem);
    return fail(error, PERCEP_BAD_DATA, "the feature with index %zu %s", input, problem);
}

/* Unlike hypot, it rounds alike on every machine. */
static double length(double a, double b) {
    const double large = fmax(fabs(a), fabs(b)), small = fmin(fabs(a), fabs(b));
    return large > 0 ? large * sqrt(1 + (small / large) * (small / large)) : 0;
}

static struct moments earlier_moments(const struct number_scaler *scaler, size_t column,
                                      double earlier_rows) {
    if (column >= ARRAY_SIZE(&scaler->base, ARRAY_PRESENT, double))
        return earlier_rows > 0 ? (struct moments){earlier_rows, .zeros = earlier_rows}
                                : NO_MOMENTS;
    const double count = scaler_at(scaler, ARRAY_PRESENT, column),
                 deviation = scaler_at(scaler, ARRAY_DEVIATION, column);
    if (!(count > 0))
        return NO_MOMENTS;
    return (struct moments){count,
                            scaler_at(scaler, ARRAY_FILL, column),
                            deviation * deviation * count,
                            scaler_at(scaler, ARRAY_LOW, column),
                            scaler_at(scaler, ARRAY_HIGH, column),
                            scaler_at(scaler, ARRAY_ZEROS, column)};
}

static bool settled(struct moments moments) {
    return moments.count >= SETTLED_VALUES && moments.count - moments.zeros >= FEW_VALUES &&
           moments.low < moments.high;
}

/* Only then does the variance reach the bound of Bhatia and Davis. The slack is for rounding. */
static bool two_valued(struct moments moments, double deviation) {
    return (deviation / (moments.high - moments.mean)) *
               (deviation / (moments.mean - moments.low)) >
           0.999;
}

/* The root mean square of the values other than 0. */
static double typical_size(struct moments moments, double deviation) {
    return length(moments.mean, deviation) * sqrt(moments.count / (moments.count - moments.zeros));
}

/* What a column that varies is divided by. Its deviation would make a rare value huge, and with it
 * the step that its row takes. So two values come to lie within 1 of the mean, which standardises
 * them if they are equally common, and divides by their range if one is rare. */
static double spread_of(struct moments moments, double deviation) {
    if (two_valued(moments, deviation))
        return fmax(moments.high - moments.mean, moments.mean - moments.low);
    return 2 * moments.zeros > moments.count
               ? fmax(deviation, typical_size(moments, deviation) / MOST_TYPICAL_SIZE)
               : deviation;
}

/* Most columns show by their moments that they hold no wild value, which spares a second pass. */
static void note_suspect(struct number_scaler *scaler, size_t column, struct moments moments,
                         double deviation, struct moments earlier) {
    const double reach = fmax(moments.high - moments.mean, moments.mean - moments.low),
                 nonzero = moments.count - moments.zeros;
    const bool sparse = 2 * moments.zeros > moments.count;
    if (!wild_possible(moments.count, nonzero, reach / deviation) ||
        two_valued(moments, deviation) ||
        (sparse && !wild_possible_among_zeros(reach, typical_size(moments, deviation), nonzero)))
        return;
    const struct suspect suspect = {.input = scaler_input(scaler, column),
                                    .column = column,
                                    .least = moments.mean - SURELY_TAME_DEVIATIONS * deviation,
                                    .most = moments.mean + SURELY_TAME_DEVIATIONS * deviation,
                                    .low = earlier.low,
                                    .high = earlier.high,
                                    .values = moments.count,
                                    .sparse = sparse};
    buffer_add(&scaler->suspects, &suspect, sizeof suspect);
}

static percep_status scale_column(struct number_scaler *scaler, const struct fitting *fitting,
                                  size_t column, struct moments moments, percep_error *error) {
    const percep_options *settings = fitting->settings;
    const struct moments earlier = earlier_moments(scaler, column, (double)fitting->earlier_rows);
    if (moments.count == 0)
        moments = (struct moments){};
    const double range = moments.high - moments.low,
                 rows = (double)(fitting->earlier_rows + fitting->rows);
    if (isinf(moments.low) || isinf(moments.high))
        return refuse_column(scaler, column, "contains infinity", error);
    double mean = range > 0 ? moments.mean : moments.low;
    double deviation = range > 0 ? sqrt(moments.deviations / moments.count) : 0;
    if (range > 0 && !isnormal(deviation)) /* The squares overflowed or vanished. */
        deviation = range / 2;

    double shift = 0, scale = 1;
    if (settings->scale == SCALE_AUTO) {
        const double spread = range > 0 ? spread_of(moments, deviation) : 0,
                     size = settings->no_bias ? length(mean, spread) : spread;
        shift = settings->no_bias ? 0 : mean;
        scale = size > 0 ? 1 / size : 1;
        if (range > 0)
            note_suspect(scaler, column, moments, deviation, earlier);
        /* The first rows of a stream set a rate for the columns as they will be. */
        fitting->facts->mean_squared_norm +=
            size == 0 && settings->more_epochs && rows < FEW_VALUES;
    }
    if (!isfinite(range) || !isfinite(mean) || !isfinite(scale))
        return refuse_column(scaler, column, "has values too extreme to work with; rescale it",
                             error);
    if (settled(earlier) && scaler_at(scaler, ARRAY_SCALE, column) <= MOST_RESCALING * scale) {
        shift = scaler_at(scaler, ARRAY_SHIFT, column);
        scale = scaler_at(scaler, ARRAY_SCALE, column);
        mean = scaler_at(scaler, ARRAY_FILL, column);
    }
    const double offset = (mean - shift) * scale, scaled = deviation * scale;
    fitting->facts->mean_squared_norm += offset * offset + scaled * scaled * moments.count / rows;
    fitting->facts->filled += (size_t)fmin(fmax(rows - moments.count, 0), rows);

    /* The model records the very numbers that the kernels use. */
    const bool narrow = !scaler->base.wide && scaler->base.simd->real_size == sizeof(float);
    const double values[] = {shift,        scale,     mean,          moments.low,
                             moments.high, deviation, moments.count, moments.zeros};
    for (enum number_array array = ARRAY_SHIFT; array <= ARRAY_ZEROS; array++) {
        struct buffer *kept = &scaler->base.arrays[array];
        TRY(need_memory(kept->size > column * sizeof(double) || buffer_extend(kept, sizeof(double)),
                        error));
        ARRAY(&scaler->base, array, double)
        [column] = narrow && array < ARRAY_PRESENT ? (float)values[array] : values[array];
    }
    return PERCEP_OK;
}

static percep_status measure(const struct number_scaler *scaler, const struct fitting *fitting,
                             bool double_precision, struct moments *moments, percep_error *error) {
    TRY(moments_measure(scaler, fitting, double_precision, moments, error));
    for (size_t j = 0; fitting->earlier_rows && j < scaler->base.columns; j++)
        moments_merge(&moments[j], earlier_moments(scaler, j, (double)fitting->earlier_rows));
    return PERCEP_OK;
}

static bool needs_doubles(struct moments moments) {
    return moments.low < moments.high ? !floats_suffice(moments.low, moments.high)
                                      : moments.count > 0 && !(fabs(moments.low) < 1e18);
}

static percep_status fit(struct number_scaler *scaler, const struct fitting *fitting,
                         struct moments *moments, percep_error *error) {
    const bool single = scaler->base.simd->real_size == sizeof(float);
    TRY(measure(scaler, fitting, !single, moments, error));
    scaler->base.wide = false;
    for (size_t j = 0; single && j < scaler->base.columns; j++)
        scaler->base.wide |= needs_doubles(moments[j]);
    if (scaler->base.wide)
        TRY(measure(scaler, fitting, true, moments, error));
    for (size_t j = 0; j < scaler->base.columns; j++)
        TRY(scale_column(scaler, fitting, j, moments[j], error));
    return need_memory(!scaler->suspects.failed, error);
}

percep_status fit_columns(struct number_scaler *scaler, const struct fitting *fitting,
                          percep_error *error) {
    scaler->base.columns =
        scaler->base.slots ? scaler->column_of.size : scaler->base.schema->numbers;
    if (!scaler->base.columns)
        return PERCEP_OK;
    struct moments *moments = nullptr;
    TRY(need_memory(NEW(moments, scaler->base.columns), error));
    percep_status status = fit(scaler, fitting, moments, error);
    free(moments);
    return status;
}
