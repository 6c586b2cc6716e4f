#include "metrics/metrics.h"

#include "metrics/calibration.h"

#include <math.h>

struct ranked_figures {
    jackknifed auc, average_precision, slope, intercept;
};

/* What a metric is computed from: all rows, or all but one batch. */
struct table {
    const struct class_counts *of; /* per class */
    size_t classes, positive;
    struct losses losses;
    const struct ranked_figures *ranked;
    size_t left_out; /* the batch, or BATCHES */
};

/* A value that rests on so many rows. */
static struct estimate resting_on(double value, double rows) {
    return (struct estimate){.value = value, .variance = NAN, .rows = rows};
}

static struct estimate share(double part, double whole) {
    return resting_on(part / whole, whole);
}

double f1_of(struct class_counts counts) {
    return 2 * counts.right / (counts.actual + counts.predicted);
}

static struct estimate accuracy(struct table table) {
    double right = 0, rows = 0;
    for (size_t k = 0; k < table.classes; k++) {
        right += table.of[k].right;
        rows += table.of[k].actual;
    }
    return share(right, rows);
}

/* A mean over classes is as uncertain as a share of this many rows. */
static double harmonic_rows(struct table table) {
    double present = 0, inverses = 0;
    for (size_t k = 0; k < table.classes; k++)
        if (table.of[k].actual > 0) {
            present++;
            inverses += 1 / table.of[k].actual;
        }
    return present * present / inverses;
}

static struct estimate balanced_accuracy(struct table table) {
    double sum = 0, present = 0;
    for (size_t k = 0; k < table.classes; k++)
        if (table.of[k].actual > 0) {
            sum += table.of[k].right / table.of[k].actual;
            present++;
        }
    return resting_on(sum / present, harmonic_rows(table));
}

static struct estimate macro_f1(struct table table) {
    double sum = 0, present = 0;
    for (size_t k = 0; k < table.classes; k++)
        if (table.of[k].actual + table.of[k].predicted > 0) {
            sum += f1_of(table.of[k]);
            present++;
        }
    return resting_on(sum / present, harmonic_rows(table));
}

static struct estimate sensitivity(struct table table) {
    return share(table.of[table.positive].right, table.of[table.positive].actual);
}

static struct estimate specificity(struct table table) {
    return share(table.of[!table.positive].right, table.of[!table.positive].actual);
}

static struct estimate precision(struct table table) {
    return share(table.of[table.positive].right, table.of[table.positive].predicted);
}

static struct estimate negative_predictive_value(struct table table) {
    return share(table.of[!table.positive].right, table.of[!table.positive].predicted);
}

static struct estimate auc(struct table table) {
    return resting_on(table.ranked->auc[table.left_out], harmonic_rows(table) / 2);
}

static struct estimate average_precision(struct table table) {
    return resting_on(table.ranked->average_precision[table.left_out],
                      table.of[table.positive].actual);
}

static struct estimate log_loss(struct table table) {
    return share(table.losses.log_loss, table.losses.rows);
}

static struct estimate brier(struct table table) {
    return share(table.losses.brier, table.losses.rows);
}

static struct estimate calibration_slope(struct table table) {
    return resting_on(table.ranked->slope[table.left_out], table.losses.rows);
}

static struct estimate calibration_intercept(struct table table) {
    return resting_on(table.ranked->intercept[table.left_out], table.losses.rows);
}

enum {
    TWO_CLASSES = 1,   /* it applies only to these */
    PROBABILITIES = 2, /* it applies only to a model that gives them */
    SHARE = 4,         /* a plain share of rows, so independent rows need no jackknife */
    RANKED = 8,        /* from the ranking, which may be a sample */
    LOSS = 16,
    UNBOUNDED = 32,  /* neither a rate nor a loss */
    ONE_SIDED = 128, /* it moves with the share of rows that a model calls positive */
    STEEP = 64, /* a few top rows sway it, and the jackknife cannot see those that are absent */
};

/* Reports list them in this order. */
static const struct metric {
    const char *name, *label;
    struct estimate (*of)(struct table table);
    unsigned traits;
    double miss; /* of a loss; see estimate_loss_interval */
    double rise; /* of a mean over classes: how fast a class's figure rises with a recall near 0 */
} metrics[] = {
    {"accuracy", "accuracy", accuracy, .traits = SHARE},
    {"balanced_accuracy", "balanced accuracy", balanced_accuracy, .rise = 1},
    {"macro_f1", "macro F1", macro_f1, .rise = 2},
    {"sensitivity", "sensitivity", sensitivity, .traits = TWO_CLASSES | SHARE | ONE_SIDED},
    {"specificity", "specificity", specificity, .traits = TWO_CLASSES | SHARE | ONE_SIDED},
    {"precision", "precision", precision, .traits = TWO_CLASSES | SHARE},
    {"negative_predictive_value", "negative predictive value", negative_predictive_value,
     .traits = TWO_CLASSES | SHARE},
    {"auc", "AUC", auc, .traits = TWO_CLASSES | RANKED},
    {"average_precision", "average precision", average_precision,
     .traits = TWO_CLASSES | RANKED | STEEP},
    {"log_loss", "log loss", log_loss, .traits = PROBABILITIES | LOSS, .miss = 2},
    {"brier", "Brier score", brier, .traits = PROBABILITIES | LOSS, .miss = 0.4},
    {"calibration_slope", "calibration slope", calibration_slope,
     .traits = TWO_CLASSES | PROBABILITIES | RANKED | UNBOUNDED},
    {"calibration_intercept", "calibration intercept", calibration_intercept,
     .traits = TWO_CLASSES | PROBABILITIES | RANKED | UNBOUNDED},
};

struct measuring {
    const struct accumulator *state;
    struct table all;
    struct class_counts *rest; /* room for each class */
    double rows_a_unit;
};

static void leave_out_batches(const struct metric *metric, const struct measuring *job,
                              double *left_out) {
    const struct class_counts *counts = (const struct class_counts *)job->state->counts.bytes;
    const struct table *all = &job->all;
    struct table table = *all;
    table.of = job->rest;
    for (size_t batch = 0; batch < BATCHES; batch++) {
        bool any = false;
        for (size_t k = 0; k < all->classes; k++) {
            struct class_counts whole = all->of[k], out = counts[k * BATCHES + batch];
            job->rest[k] =
                (struct class_counts){whole.actual - out.actual, whole.predicted - out.predicted,
                                      whole.right - out.right};
            any |= out.actual > 0;
        }
        const struct losses *out = &job->state->losses[batch];
        table.losses =
            (struct losses){all->losses.rows - out->rows, all->losses.log_loss - out->log_loss,
                            all->losses.brier - out->brier};
        table.left_out = batch;
        left_out[batch] = any ? metric->of(table).value : NAN;
    }
}

/* Adds an independent error to each side of a rate's interval. */
static void widen(struct metric_value *value, double down, double up) {
    if (isnan(value->value))
        return;
    value->low = fmax(value->value - hypot(value->value - value->low, down), 0);
    value->high = fmin(value->value + hypot(value->high - value->value, up), 1);
}

/* A class that is almost never found, or never missed, adds nearly nothing to the jackknife's
 * variance, however few its rows. So each adds the skew of Wilson's interval for its recall. */
static void allow_for_skew(const struct metric *metric, const struct measuring *job,
                           struct metric_value *value) {
    const double z_squared = 3.84;
    double up = 0, down = 0, present = 0;
    for (size_t k = 0; k < job->all.classes; k++) {
        const struct class_counts counts = job->all.of[k];
        if (counts.actual == 0)
            continue;
        const double skew = z_squared * (1 - 2 * counts.right / counts.actual) /
                            (counts.actual / job->rows_a_unit + z_squared);
        *(skew > 0 ? &up : &down) += skew * skew;
        present++;
    }
    widen(value, sqrt(down) / present, metric->rise * sqrt(up) / present);
}

static struct metric_value measure(const struct metric *metric, const struct measuring *job,
                                   double *left_out) {
    const struct ranking *ranking = &job->state->ranking;
    const unsigned traits = metric->traits;
    struct estimate estimate = metric->of(job->all);
    estimate.rows = fmax(1, estimate.rows / job->rows_a_unit);
    estimate.excess = job->state->excess;
    leave_out_batches(metric, job, left_out);
    if (!(traits & SHARE && job->rows_a_unit == 1))
        estimate_jackknife(&estimate, left_out, BATCHES);
    if (traits & RANKED && ranking->thinned && !job->state->clusters)
        estimate.variance *= (double)ranking_count(ranking) / (double)ranking->seen;
    if (traits & STEEP)
        estimate.variance =
            fmax(estimate.variance, estimate.value * (1 - estimate.value) / estimate.rows / 2);
    struct metric_value value = {metric->name,
                                 metric->label,
                                 .rate = !(traits & (LOSS | UNBOUNDED)),
                                 .value = estimate.value,
                                 .loss = traits & LOSS,
                                 .left_out = left_out,
                                 .excess = estimate.excess};
    /* Two models may happen to agree on every row: Bonett and Price (2012) add one each way. */
    if (value.rate && !(traits & RANKED))
        value.least_variance = 2 / (estimate.rows * estimate.rows);
    if (value.rate)
        estimate_interval(&estimate, &value.low, &value.high);
    else if (value.loss)
        estimate_loss_interval(&estimate, metric->miss, &value.low, &value.high);
    else
        estimate_even_interval(&estimate, &value.low, &value.high);
    if (metric->rise > 0)
        allow_for_skew(metric, job, &value);
    if (traits & ONE_SIDED && job->state->threshold_variance > 0) {
        const double reach = 2 * sqrt(job->state->threshold_variance);
        widen(&value, reach, reach);
    }
    return value;
}

static bool rank(struct ranking *ranking, bool rated, struct ranked_figures *figures) {
    if (!ranking_sort(ranking))
        return false;
    ranking_auc(ranking, figures->auc);
    ranking_average_precision(ranking, figures->average_precision);
    return !rated || calibration_line(ranking, figures->slope, figures->intercept);
}

struct metric_list metrics_measure(struct accumulator *state, const struct class_counts *totals,
                                   size_t units, struct arena *arena) {
    struct ranked_figures ranked;
    struct measuring job = {
        state,
        {totals, state->classes.size, state->positive, .ranked = &ranked, .left_out = BATCHES},
        .rows_a_unit = (double)state->rows / (double)units};
    struct losses *losses = &job.all.losses;
    for (size_t batch = 0; batch < BATCHES; batch++) {
        losses->rows += state->losses[batch].rows;
        losses->log_loss += state->losses[batch].log_loss;
        losses->brier += state->losses[batch].brier;
    }
    const unsigned lacking =
        (state->known == 2 ? 0 : TWO_CLASSES) | (losses->rows > 0 ? 0 : PROBABILITIES);
    struct metric_list list = {};
    double (*left_out)[BATCHES] = nullptr;
    if (!ARENA_NEW(arena, list.of, COUNT_OF(metrics)) ||
        !ARENA_NEW(arena, left_out, COUNT_OF(metrics)) ||
        !ARENA_NEW(arena, job.rest, job.all.classes) ||
        (state->known == 2 && !rank(&state->ranking, losses->rows > 0, &ranked))) {
        arena->failed = true;
        return list;
    }
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        if (!(metrics[i].traits & lacking))
            list.of[list.count++] = measure(&metrics[i], &job, left_out[i]);
    return list;
}

struct metric_list metrics_subtract(struct metric_list first, struct metric_list second,
                                    struct arena *arena) {
    struct metric_list list = {};
    ARENA_NEW(arena, list.of, first.count);
    for (size_t i = 0; list.of && i < first.count; i++) {
        const struct metric_value a = first.of[i], b = metric_named(second, a.name);
        if (!a.left_out || !b.left_out)
            continue;
        struct estimate estimate = {.value = a.value - b.value, .excess = fmax(a.excess, b.excess)};
        double left_out[BATCHES];
        for (size_t batch = 0; batch < BATCHES; batch++)
            left_out[batch] = a.left_out[batch] - b.left_out[batch];
        estimate_jackknife(&estimate, left_out, BATCHES);
        estimate.variance += fmax(a.least_variance, b.least_variance);
        struct metric_value *gap = &list.of[list.count++];
        *gap = (struct metric_value){a.name, a.label, a.rate, estimate.value, .loss = a.loss};
        estimate_even_interval(&estimate, &gap->low, &gap->high);
        if (a.rate && !isnan(gap->value)) {
            gap->low = fmax(gap->low, -1);
            gap->high = fmin(gap->high, 1);
        }
    }
    return list;
}

struct metric_value metric_named(struct metric_list list, const char *name) {
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.of[i].name, name) == 0)
            return list.of[i];
    return (struct metric_value){name, name, .value = NAN, .low = NAN, .high = NAN};
}

percep_status metric_check_name(const char *name, percep_error *error) {
    struct buffer names = {};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        if (!(metrics[i].traits & UNBOUNDED)) {
            found |= strcmp(metrics[i].name, name) == 0;
            buffer_print(&names, "%s%s", i ? "|" : "", metrics[i].name);
        }
    percep_status status = found ? PERCEP_OK
                                 : fail(error, PERCEP_BAD_USAGE, "--metric takes %s, not '%s'",
                                        buffer_string(&names), name);
    buffer_free(&names);
    return status;
}
