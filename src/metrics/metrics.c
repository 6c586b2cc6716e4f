/* The metrics of a tally, with their intervals. */
#include "metrics/tally.h"
#include "report/read_summary.h"

#include <math.h>

enum { MOST_CONFUSION_CLASSES = 1000 };

/* Counts per class: of all rows, or of all but one batch. */
struct table {
    const struct class_counts *of;
    size_t classes, positive;
};

/* A metric, and how many rows it rests on. */
struct ratio {
    double value, rows;
};

static struct ratio share(double part, double whole) {
    return (struct ratio){part / whole, whole};
}

static double f1_of(struct class_counts counts) {
    return 2 * counts.right / (counts.actual + counts.predicted);
}

static struct ratio accuracy(struct table table) {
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

static struct ratio balanced_accuracy(struct table table) {
    double sum = 0, present = 0;
    for (size_t k = 0; k < table.classes; k++)
        if (table.of[k].actual > 0) {
            sum += table.of[k].right / table.of[k].actual;
            present++;
        }
    return (struct ratio){sum / present, harmonic_rows(table)};
}

static struct ratio macro_f1(struct table table) {
    double sum = 0, present = 0;
    for (size_t k = 0; k < table.classes; k++)
        if (table.of[k].actual + table.of[k].predicted > 0) {
            sum += f1_of(table.of[k]);
            present++;
        }
    return (struct ratio){sum / present, harmonic_rows(table)};
}

static struct ratio sensitivity(struct table table) {
    return share(table.of[table.positive].right, table.of[table.positive].actual);
}

static struct ratio specificity(struct table table) {
    return share(table.of[!table.positive].right, table.of[!table.positive].actual);
}

static struct ratio precision(struct table table) {
    return share(table.of[table.positive].right, table.of[table.positive].predicted);
}

static struct ratio negative_predictive_value(struct table table) {
    return share(table.of[!table.positive].right, table.of[!table.positive].predicted);
}

static const struct metric {
    const char *name;
    struct ratio (*of)(struct table table);
    bool two_classes, plain_share;
} metrics[] = {
    {"accuracy", accuracy, false, true},
    {"balanced_accuracy", balanced_accuracy, false, false},
    {"macro_f1", macro_f1, false, false},
    {"sensitivity", sensitivity, true, true},
    {"specificity", specificity, true, true},
    {"precision", precision, true, true},
    {"negative_predictive_value", negative_predictive_value, true, true},
};

struct summary {
    const struct tally *tally;
    struct table all;
    struct class_counts *room;
    double rows_per_unit; /* repeats included */
    bool independent;     /* no row shares its unit with another */
};

/* False if the batch is empty. */
static bool leave_out(const struct summary *summary, size_t batch) {
    const struct class_counts *counts =
        (const struct class_counts *)summary->tally->counts.bytes + batch;
    bool any = false;
    for (size_t k = 0; k < summary->all.classes; k++) {
        struct class_counts all = summary->all.of[k], out = counts[k * BATCHES];
        summary->room[k] = (struct class_counts){
            all.actual - out.actual, all.predicted - out.predicted, all.right - out.right};
        any |= out.actual > 0;
    }
    return any;
}

static struct estimate estimate(const struct summary *summary, const struct metric *metric) {
    struct ratio whole = metric->of(summary->all);
    struct estimate result = {whole.value, NAN, 0, fmax(1, whole.rows / summary->rows_per_unit),
                              summary->tally->excess};
    if (metric->plain_share && summary->independent)
        return result;
    double left_out[BATCHES];
    struct table rest = {summary->room, summary->all.classes, summary->all.positive};
    for (size_t batch = 0; batch < BATCHES; batch++)
        left_out[batch] = leave_out(summary, batch) ? metric->of(rest).value : NAN;
    estimate_jackknife(&result, left_out, BATCHES);
    return result;
}

static void put_estimate(json_t **root, json_t **intervals, const char *name,
                         struct estimate value) {
    json_put(root, name, json_finite(value.value));
    json_put(intervals, name, estimate_interval(&value));
}

static json_t *confusion(const struct tally *tally) {
    json_t *matrix = json_array();
    for (size_t actual = 0; actual < tally->classes.size; actual++) {
        json_t *row = json_array();
        for (size_t predicted = 0; predicted < tally->classes.size; predicted++) {
            size_t cell = keymap_find(&tally->cells, (uint32_t)(actual << CELL_SHIFT | predicted));
            json_push(&row,
                      json_count(cell == NONE ? 0 : ((size_t *)tally->cell_counts.bytes)[cell]));
        }
        json_push(&matrix, row);
    }
    return matrix;
}

static void put_classes(json_t **root, const struct summary *summary, size_t repeats) {
    const struct tally *tally = summary->tally;
    json_t *list = json_array();
    size_t largest = 0;
    for (size_t k = 0; k < summary->all.classes; k++) {
        struct class_counts counts = summary->all.of[k];
        json_t *entry = json_object();
        json_put(&entry, "class", json_string(dictionary_name(&tally->classes, k)));
        json_put(&entry, "rows", json_count((size_t)counts.actual / repeats));
        json_put(&entry, "recall", json_finite(counts.right / counts.actual));
        json_put(&entry, "precision", json_finite(counts.right / counts.predicted));
        json_put(&entry, "f1", json_finite(f1_of(counts)));
        json_push(&list, entry);
        largest = counts.actual > summary->all.of[largest].actual ? k : largest;
    }
    json_put(root, "baseline", json_finite(summary->all.of[largest].actual / (double)tally->rows));
    json_put(root, "baseline_class", json_string(dictionary_name(&tally->classes, largest)));
    json_put(root, "per_class", list);
    if (tally->classes.size <= MOST_CONFUSION_CLASSES)
        json_put(root, "confusion", confusion(tally));
}

static void put_metrics(json_t **root, struct tally *tally, const struct summary *summary,
                        bool with_curve) {
    json_t *intervals = json_object();
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        if (!metrics[i].two_classes || tally->known == 2)
            put_estimate(root, &intervals, metrics[i].name, estimate(summary, &metrics[i]));
    if (tally->known == 2) {
        struct estimate area = {
            .rows = fmax(1, harmonic_rows(summary->all) / 2 / summary->rows_per_unit),
            .excess = tally->excess};
        if (!ranking_area(&tally->ranking, !summary->independent, &area))
            json_put(root, "auc", NULL);
        put_estimate(root, &intervals, "auc", area);
        json_put(root, "positive", json_string(dictionary_name(&tally->classes, tally->positive)));
        if (with_curve && !isnan(area.value))
            json_put(root, "roc", ranking_curve(&tally->ranking));
    }
    if (tally->rated_rows)
        json_put(root, "log_loss", json_finite(tally->log_loss / (double)tally->rated_rows));
    json_put(root, "intervals", intervals);
}

json_t *tally_metrics(struct tally *tally, const percep_data *data, size_t repeats,
                      bool with_curve) {
    const size_t classes = tally->classes.size,
                 units = tally->groups ? tally->groups : tally->rows / repeats;
    struct class_counts *totals = allocate(2 * classes, sizeof *totals);
    if (!totals)
        return NULL;
    for (size_t i = 0; i < classes * BATCHES; i++) {
        const struct class_counts *counts = (const struct class_counts *)tally->counts.bytes + i;
        totals[i / BATCHES].actual += counts->actual;
        totals[i / BATCHES].predicted += counts->predicted;
        totals[i / BATCHES].right += counts->right;
    }
    struct summary summary = {tally,
                              {totals, classes, tally->positive},
                              totals + classes,
                              (double)tally->rows / (double)units,
                              units == tally->rows};
    json_t *root = json_object();
    json_put(&root, "rows", json_count(tally->rows / repeats));
    if (tally->groups)
        json_put(&root, "groups", json_count(tally->groups));
    json_put(&root, "classes", json_names(&tally->classes));
    put_metrics(&root, tally, &summary, with_curve);
    put_classes(&root, &summary, repeats);
    if (data->read_summary)
        json_put(&root, "data", read_summary_json(data->read_summary));
    free(totals);
    return root;
}
