#include "encode/moments.h"

#include "encode/densify.h"
#include "parallel/communicator.h"

#include <math.h>

/* Fixed, so that sums round the same way whatever the type of the values. */
enum { PIECE_ROWS = 1024 };

struct profile {
    const struct number_scaler *scaler;
    const struct simd *simd;
    size_t columns, padded;
    struct moments *moments;
    struct profile_scratch {
        double *sums;
        struct densified densified;
    } *scratch;
};

/* Chan, Golub and LeVeque's update. */
void moments_merge(struct moments *into, struct moments more) {
    if (more.count == 0)
        return;
    double gap = more.mean - into->mean, share = more.count / (into->count + more.count);
    into->deviations += more.deviations + (into->count > 0 ? gap * gap * into->count * share : 0);
    into->mean += gap * share;
    into->count += more.count;
    into->zeros += more.zeros;
    into->low = MIN(into->low, more.low);
    into->high = MAX(into->high, more.high);
}

static struct column_sums sums_of(const struct profile *profile, size_t worker) {
    double *sums = profile->scratch[worker].sums;
    size_t n = profile->padded;
    return (struct column_sums){sums,         sums + n,     sums + 2 * n, sums + 3 * n,
                                sums + 4 * n, sums + 5 * n, sums + 6 * n};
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
        sums.count[j] = sums.sum[j] = sums.squares[j] = sums.zeros[j] = 0;
        sums.low[j] = INFINITY;
        sums.high[j] = -INFINITY;
    }
}

static percep_status sum_piece(void *context, size_t worker, const struct rows *rows,
                               percep_error *error) {
    const struct profile *profile = context;
    struct column_sums sums = sums_of(profile, worker);
    struct rows some = {};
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
        moments_merge(&profile->moments[j],
                      (struct moments){sums.count[j], sums.pivot[j] + offset,
                                       sums.squares[j] - sums.sum[j] * offset, sums.low[j],
                                       sums.high[j], sums.zeros[j]});
    }
    return PERCEP_OK;
}

static void clear_moments(const struct profile *profile) {
    for (size_t j = 0; j < profile->columns; j++)
        profile->moments[j] = NO_MOMENTS;
}

static percep_status merge_ranks(const struct profile *profile, const percep_team *communicator,
                                 percep_error *error) {
    struct buffer all = {};
    buffer_add(&all, profile->moments, profile->columns * sizeof *profile->moments);
    percep_status status = communicator_gather(communicator, &all, error);
    clear_moments(profile);
    for (size_t i = 0; status == PERCEP_OK && i < all.size / sizeof(struct moments); i++)
        moments_merge(&profile->moments[i % profile->columns], ((struct moments *)all.bytes)[i]);
    buffer_free(&all);
    return status;
}

percep_status moments_measure(const struct number_scaler *scaler, const struct fitting *fitting,
                              bool double_precision, struct moments *moments, percep_error *error) {
    const size_t columns = scaler->base.columns;
    struct profile *profile =
        &(struct profile){scaler, simd_choose(double_precision), columns,
                          round_up(columns, LINE_BYTES / sizeof(double)), .moments = moments};
    struct scan scan = scan_plan(fitting->view, fitting->settings, "profiling", 0);
    scan.piece_rows = PIECE_ROWS;
    scan.context = profile;
    scan.work = sum_piece;
    scan.commit = merge_piece;

    clear_moments(profile);
    bool ready = NEW(profile->scratch, scan.workers);
    for (size_t i = 0; ready && i < scan.workers; i++)
        ready = NEW(profile->scratch[i].sums, 7 * profile->padded);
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
