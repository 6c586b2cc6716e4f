#include "encode/survey_signals.h"

#include "base/random.h"
#include "base/sort.h"

#include <math.h>

struct pass {
    struct signal_survey *survey;
    struct random random;
    size_t rows_left;
    struct range {
        double low, high;
    } *ranges;
};

static percep_status take_rows(void *context, size_t worker, const struct rows *rows,
                               percep_error *error) {
    struct pass *pass = context;
    struct signal_survey *survey = pass->survey;
    struct block *examples = &survey->examples;
    for (size_t i = 0; i < rows->count; i++) {
        const struct row_values row = row_values_of(rows->block, rows->index[i], survey->channels);
        TRY(row_check(&row, block_row_number(rows->block, rows->index[i]), error));
        const size_t length = row_length(&row);
        survey->shortest = MIN(survey->shortest, length);
        survey->longest = MAX(survey->longest, length);
        for (size_t c = 0; c < row.channels; c++) {
            struct range range = pass->ranges[c];
            for (size_t t = 0; t < length; t++) {
                const double value = row_value(&row, c, t);
                range = (struct range){MIN(value, range.low), MAX(value, range.high)};
            }
            pass->ranges[c] = range;
        }
        /* Knuth's selection sampling. */
        if (random_below(&pass->random, pass->rows_left--) < MOST_EXAMPLES - examples->rows)
            TRY(need_memory(block_append(examples, rows->block, rows->index[i], 1), error));
    }
    return PERCEP_OK;
}

static double quantile(double *values, size_t count, double share) {
    qsort(values, count, sizeof *values, doubles_ascending);
    return count ? values[(size_t)(share * (double)count)] : 0;
}

/* A channel of a typical example. Medians keep a glitch in one row from setting the grid. */
struct typical {
    double level;  /* the mean */
    double change; /* from one sample to the next */
    double swing;  /* the furthest from `level`, in nine rows of ten */
};

static struct typical typical_of(const struct signal_survey *survey, size_t channel) {
    double means[MOST_EXAMPLES], changes[MOST_EXAMPLES], swings[MOST_EXAMPLES];
    struct range ranges[MOST_EXAMPLES];
    size_t present = 0, moving = 0;
    for (size_t i = 0; i < survey->examples.rows; i++) {
        const struct row_values row = row_values_of(&survey->examples, i, survey->channels);
        struct range range = {INFINITY, -INFINITY};
        double sum = 0, travel = 0, count = 0, last = 0;
        for (size_t t = 0; t < row.stride; t++) {
            const double value = row_value(&row, channel, t);
            if (isnan(value))
                continue;
            travel += count++ > 0 ? fabs(value - last) : 0;
            sum += last = value;
            range = (struct range){MIN(value, range.low), MAX(value, range.high)};
        }
        if (travel > 0)
            changes[moving++] = travel / count;
        if (count > 0) {
            ranges[present] = range;
            means[present++] = sum / count;
        }
    }
    const double level = quantile(means, present, 0.5);
    for (size_t i = 0; i < present; i++)
        swings[i] = fmax(ranges[i].high - level, level - ranges[i].low);
    return (struct typical){level, quantile(changes, moving, 0.5), quantile(swings, present, 0.9)};
}

/* Sixteen bits hold twice the largest value, unless that would blur a typical signal. */
static struct channel_grid grid_of(struct typical typical, struct range range) {
    enum { STEPS_A_CHANGE = 16, HEADROOM = 16 };
    const double peak = fmax(fmax(range.high - typical.level, typical.level - range.low), 0);
    const double fine =
        fmax(typical.change / STEPS_A_CHANGE, typical.swing * HEADROOM / SAMPLE_LIMIT);
    const double step = fine > 0 ? fmin(fine, 2 * peak / INT16_MAX) : 2 * peak / INT16_MAX;
    int exponent = 0;
    (void)frexp(step, &exponent);
    const double scale = ldexp(1, -exponent);
    return (struct channel_grid){scale, round(typical.level * scale), ceil(peak * scale) + 1};
}

static percep_status summarise(const struct pass *pass, struct buffer *grids, percep_error *error) {
    struct signal_survey *survey = pass->survey;
    double lengths[MOST_EXAMPLES];
    for (size_t i = 0; i < survey->examples.rows; i++) {
        const struct row_values row = row_values_of(&survey->examples, i, survey->channels);
        lengths[i] = (double)row_length(&row);
    }
    survey->median_length = (size_t)quantile(lengths, survey->examples.rows, 0.5);
    for (size_t c = 0; c < survey->channels; c++) {
        const struct channel_grid grid = grid_of(typical_of(survey, c), pass->ranges[c]);
        if (!isnormal(grid.scale) || !isfinite(grid.centre) || !isfinite(grid.peak))
            return fail(error, PERCEP_BAD_DATA,
                        "channel %zu has values too extreme to work with; rescale it", c + 1);
        buffer_add(grids, &grid, sizeof grid);
    }
    return need_memory(!grids->failed, error);
}

percep_status survey_signals(const struct fitting *fitting, struct signal_survey *survey,
                             struct buffer *grids, percep_error *error) {
    struct pass pass = {survey, random_stream(fitting->settings->seed, RANDOM_FILTERS, 0),
                        fitting->view.rows, nullptr};
    TRY(need_memory(NEW(pass.ranges, survey->channels), error));
    for (size_t c = 0; c < survey->channels; c++)
        pass.ranges[c] = (struct range){INFINITY, -INFINITY};
    survey->shortest = SIZE_MAX;
    survey->examples.type = PERCEP_FLOAT64;
    survey->examples.columns = fitting->view.data->block.columns;
    struct scan scan = scan_plan(fitting->view, fitting->settings, "profiling", 0);
    scan.workers = 1;
    scan.context = &pass;
    scan.commit = take_rows;
    percep_status status = scan_run(&scan, error);
    if (status == PERCEP_OK)
        status = summarise(&pass, grids, error);
    free(pass.ranges);
    return status;
}
