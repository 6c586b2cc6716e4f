#include "metrics/metrics.h"

#include <math.h>

/* What a metric is computed from. */
struct table {
    const struct class_counts *of; /* per class: of all rows, or of all but one batch */
    size_t classes, positive;
    const struct accumulator *state; /* always of all rows */
    bool independent;                /* no row shares its unit with another */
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
    struct estimate area = resting_on(NAN, harmonic_rows(table) / 2);
    ranking_area(&table.state->ranking, !table.independent, &area);
    return area;
}

static struct estimate log_loss(struct table table) {
    return share(table.state->log_loss, (double)table.state->rated_rows);
}

enum {
    TWO_CLASSES = 1,   /* it applies only to these */
    PROBABILITIES = 2, /* it applies only to a model that gives them */
    SHARE = 4,         /* a plain share of rows, so independent rows need no jackknife */
    OWN_VARIANCE = 8,  /* the function sets it; otherwise the jackknife varies `table.of` */
    LOSS = 16,         /* not a rate */
};

/* Reports list them in this order. */
static const struct metric {
    const char *name, *label;
    struct estimate (*of)(struct table table);
    unsigned traits;
} metrics[] = {
    {"accuracy", "accuracy", accuracy, SHARE},
    {"balanced_accuracy", "balanced accuracy", balanced_accuracy, 0},
    {"macro_f1", "macro F1", macro_f1, 0},
    {"sensitivity", "sensitivity", sensitivity, TWO_CLASSES | SHARE},
    {"specificity", "specificity", specificity, TWO_CLASSES | SHARE},
    {"precision", "precision", precision, TWO_CLASSES | SHARE},
    {"negative_predictive_value", "negative predictive value", negative_predictive_value,
     TWO_CLASSES | SHARE},
    {"auc", "AUC", auc, TWO_CLASSES | OWN_VARIANCE},
    {"log_loss", "log loss", log_loss, PROBABILITIES | LOSS},
};

/* `rest` is room for a count of each class. */
static void jackknife(const struct metric *metric, struct table all, struct class_counts *rest,
                      struct estimate *estimate) {
    const struct class_counts *counts = (const struct class_counts *)all.state->counts.bytes;
    struct table table = all;
    table.of = rest;
    double left_out[BATCHES];
    for (size_t batch = 0; batch < BATCHES; batch++) {
        bool any = false;
        for (size_t k = 0; k < all.classes; k++) {
            struct class_counts whole = all.of[k], out = counts[k * BATCHES + batch];
            rest[k] =
                (struct class_counts){whole.actual - out.actual, whole.predicted - out.predicted,
                                      whole.right - out.right};
            any |= out.actual > 0;
        }
        left_out[batch] = any ? metric->of(table).value : NAN;
    }
    estimate_jackknife(estimate, left_out, BATCHES);
}

struct metric_list metrics_measure(struct accumulator *state, const struct class_counts *totals,
                                   size_t units, struct arena *arena) {
    const struct table all = {totals, state->classes.size, state->positive, state,
                              units == state->rows};
    const unsigned lacking =
        (state->known == 2 ? 0 : TWO_CLASSES) | (state->rated_rows ? 0 : PROBABILITIES);
    struct metric_list list = {0};
    struct class_counts *rest = NULL;
    arena->failed |= !ARENA_NEW(arena, list.of, COUNT_OF(metrics)) ||
                     !ARENA_NEW(arena, rest, all.classes) || !ranking_sort(&state->ranking);
    for (size_t i = 0; rest && i < COUNT_OF(metrics); i++) {
        const unsigned traits = metrics[i].traits;
        if (traits & lacking)
            continue;
        struct estimate estimate = metrics[i].of(all);
        struct metric_value *value = &list.of[list.count++];
        *value = (struct metric_value){
            metrics[i].name, metrics[i].label, !(traits & LOSS), estimate.value, NAN, NAN};
        if (traits & LOSS)
            continue;
        estimate.rows = fmax(1, estimate.rows / ((double)state->rows / (double)units));
        estimate.excess = state->excess;
        if (!(traits & OWN_VARIANCE) && !(traits & SHARE && all.independent))
            jackknife(&metrics[i], all, rest, &estimate);
        estimate_interval(&estimate, &value->low, &value->high);
    }
    return list;
}

struct metric_value metric_named(struct metric_list list, const char *name) {
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.of[i].name, name) == 0)
            return list.of[i];
    return (struct metric_value){name, name, false, NAN, NAN, NAN};
}
