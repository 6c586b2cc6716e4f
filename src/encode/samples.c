#include "encode/samples.h"

#include <math.h>

size_t row_length(const struct row_values *row) {
    size_t length = 0;
    for (size_t c = 0; c < row->channels; c++)
        for (size_t t = row->stride; t > length; t--)
            if (!isnan(row_value(row, c, t - 1)))
                length = t;
    return length;
}

percep_status row_check(const struct row_values *row, size_t number, percep_error *error) {
    const size_t length = row_length(row);
    if (!length)
        return fail(error, PERCEP_BAD_DATA, "row %zu has no samples", number + 1);
    if (length > MOST_SAMPLES_A_CHANNEL)
        return fail(error, PERCEP_BAD_DATA,
                    "row %zu has %zu samples a channel, and the limit is %d; cut it into windows",
                    number + 1, length, MOST_SAMPLES_A_CHANNEL);
    bool infinite = false;
    for (size_t i = 0; i < row->channels * row->stride; i++)
        infinite |= fabs(row_value(row, 0, i)) == INFINITY;
    return infinite ? fail(error, PERCEP_BAD_DATA, "row %zu contains infinity", number + 1)
                    : PERCEP_OK;
}

/* A float goes through the arithmetic of floats, as it does in exported C. */
static int32_t sample_of(double value, const struct channel_grid *grid, bool wide) {
    const double exact = wide ? value * grid->scale - grid->centre
                              : (float)value * (float)grid->scale - (float)grid->centre;
    const double held = MIN(MAX(exact, -SAMPLE_LIMIT), SAMPLE_LIMIT);
    return (int32_t)(held + copysign(0.5, held));
}

/* Fills from `start` to before `end` with a straight line or, at an edge, the one neighbour. */
static void bridge(int32_t *samples, size_t start, size_t end, size_t length) {
    const int64_t before = start ? samples[start - 1] : end < length ? samples[end] : 0;
    const int64_t after = end < length ? samples[end] : before;
    for (size_t t = start; t < end; t++)
        samples[t] = (int32_t)(before + (after - before) * (int64_t)(t - start + 1) /
                                            (int64_t)(end - start + 1));
}

struct signal signal_of(const struct row_values *row, const struct channel_grid *grids,
                        int32_t *samples) {
    const size_t length = row_length(row);
    for (size_t c = 0; c < row->channels; c++) {
        int32_t *channel = samples + c * length;
        const bool wide = grid_is_wide(&grids[c]);
        size_t gap = 0; /* where the present one starts */
        for (size_t t = 0; t < length; t++) {
            const double value = row_value(row, c, t);
            if (isnan(value))
                continue;
            channel[t] = sample_of(value, &grids[c], wide);
            if (gap < t)
                bridge(channel, gap, t, length);
            gap = t + 1;
        }
        bridge(channel, gap, length, length);
    }
    return (struct signal){samples, length};
}
