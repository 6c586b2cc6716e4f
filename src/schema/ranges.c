#include "schema/ranges.h"

#include "base/number.h"
#include "base/sort.h"
#include "parallel/thread_pool.h"

/* A row of nines that may end in 7 or 8, as in -9, 99, 999.9 and 9998; or 777, 888 and the like. */
static bool may_be_sentinel(double value) {
    const double size = fabs(value);
    if (size < 9 || size > 1e9 || value == 9)
        return false;
    const struct number_text number = number_format_single((float)size);
    const size_t length = strlen(number.text), nines = strspn(number.text, "9."),
                 same = strspn(number.text, (char[]){number.text[0], 0});
    const bool ends_lower =
        nines + 1 == length && strchr("78", number.text[nines]) && size == floor(size);
    return (nines == length && (size > 99 || size == floor(size))) || ends_lower ||
           (same == length && length > 2 && number.text[0] >= '7');
}

static void widen(struct range *range, size_t side, double value) {
    range->low[side] = range->filled[side] ? fmin(range->low[side], value) : value;
    range->high[side] = range->filled[side] ? fmax(range->high[side], value) : value;
    range->filled[side] = true;
}

void range_add(struct range *range, size_t side, double value, size_t cells) {
    size_t i = 0;
    while (i < range->sentinel_count && range->sentinels[i].value != value)
        i++;
    if (i == MOST_SENTINELS || (i == range->sentinel_count && !may_be_sentinel(value))) {
        widen(range, side, value);
        return;
    }
    range->sentinels[i].value = value;
    range->sentinels[i].cells += cells;
    range->sentinel_count = MAX(range->sentinel_count, i + 1);
}

struct survey {
    size_t columns;
    bool two_classes;
    struct range *ranges; /* `columns` a worker */
    double *bounds;       /* for each worker and side, the lows and then the highs */
};

[[gnu::always_inline]] static inline void survey_row(const void *values, percep_type type,
                                                     size_t columns, double *bounds,
                                                     struct range *ranges, size_t side) {
    double *low = bounds + 2 * side * columns, *high = low + columns, outside = 0;
    for (size_t j = 0; j < columns; j++) {
        const double x = value_get(values, type, j);
        outside = ((x < low[j]) | (x > high[j])) ? 1 : outside;
    }
    for (size_t j = 0; outside != 0 && j < columns; j++) {
        const double x = value_get(values, type, j);
        if (!(x < low[j] || x > high[j]))
            continue;
        range_add(&ranges[j], side, x, 1);
        low[j] = ranges[j].filled[side] ? ranges[j].low[side] : INFINITY;
        high[j] = ranges[j].filled[side] ? ranges[j].high[side] : -INFINITY;
    }
}

static percep_status survey_piece(void *context, size_t worker, const struct rows *rows,
                                  percep_error *error) {
    const struct survey *survey = context;
    const struct block *block = rows->block;
    const size_t columns = survey->columns;
    struct range *ranges = survey->ranges + worker * columns;
    double *bounds = survey->bounds + 4 * worker * columns;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = rows->index[i],
                     side = survey->two_classes && PART(block, PART_LABELS, int32_t)[row];
        const void *values =
            PART(block, PART_VALUES, char) + row * columns * type_size(block->type);
        if (block->type == PERCEP_FLOAT32)
            survey_row(values, PERCEP_FLOAT32, columns, bounds, ranges, side);
        else if (block->type == PERCEP_FLOAT64)
            survey_row(values, PERCEP_FLOAT64, columns, bounds, ranges, side);
        else
            survey_row(values, PERCEP_UINT8, columns, bounds, ranges, side);
    }
    return PERCEP_OK;
}

static void merge(struct range *range, const struct range *more) {
    for (size_t side = 0; side < 2; side++)
        if (more->filled[side]) {
            widen(range, side, more->low[side]);
            widen(range, side, more->high[side]);
        }
    for (size_t i = 0; i < more->sentinel_count; i++)
        range_add(range, 0, more->sentinels[i].value, more->sentinels[i].cells);
}

percep_status ranges_measure(const percep_data *data, const percep_options *options,
                             struct range *ranges, percep_error *error) {
    struct scan scan = scan_plan(view_of(data), options, "profiling", 0);
    struct survey survey = {.columns = data->schema.numbers,
                            .two_classes = data->schema.classes.size == 2};
    const size_t count = scan.workers * survey.columns;
    scan.context = &survey;
    scan.work = survey_piece;
    const bool ready = NEW(survey.ranges, count) && NEW(survey.bounds, 4 * count);
    for (size_t i = 0; ready && i < 4 * count; i++)
        survey.bounds[i] = i / survey.columns % 2 ? -INFINITY : INFINITY;
    const percep_status status = ready ? scan_run(&scan, error) : fail_memory(error);
    for (size_t i = 0; ready && i < count; i++)
        merge(&ranges[i % survey.columns], &survey.ranges[i]);
    free(survey.ranges);
    free(survey.bounds);
    return status;
}

void range_settle(struct range *range, bool wanted) {
    enum { GAP_IN_RANGES = 2 };
    const double low = range_low(range), high = range_high(range);
    size_t kept = 0;
    for (size_t i = 0; i < range->sentinel_count; i++) {
        const double value = range->sentinels[i].value, gap = fmax(low - value, value - high);
        /* A negative one shows among positive values, however large those are. */
        if (wanted && high > low &&
            (gap > GAP_IN_RANGES * (high - low) || (value <= -99 && low >= 0))) {
            range->sentinels[kept++] = range->sentinels[i];
        } else if (gap > 0) {
            widen(range, 0, value);
            widen(range, 1, value);
        }
    }
    range->sentinel_count = kept;
    qsort(range->sentinels, kept, sizeof *range->sentinels, doubles_ascending);
}
