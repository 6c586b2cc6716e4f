#include "metrics/list_metrics.h"

#include <math.h>

enum figure { RECALL, PRECISION, F1, MACRO_F1, WHOLLY_RIGHT, FIRST_RIGHT, FIGURES };
enum scope { OF_LABELS, OF_TAGS, OF_ENTITIES };

static const struct {
    const char *name, *label;
    enum scope scope;
    enum figure figure;
} list_metrics[] = {
    {"micro_f1", "micro F1", OF_LABELS, F1},
    {"micro_precision", "micro precision", OF_LABELS, PRECISION},
    {"micro_recall", "micro recall", OF_LABELS, RECALL},
    {"macro_f1", "macro F1", OF_LABELS, MACRO_F1},
    {"precision_at_1", "precision at 1", OF_LABELS, FIRST_RIGHT},
    {"accuracy", "rows wholly right", OF_LABELS, WHOLLY_RIGHT},
    {"accuracy", "accuracy by token", OF_TAGS, RECALL},
    {"sequence_accuracy", "sequences wholly right", OF_TAGS, WHOLLY_RIGHT},
    {"entity_f1", "entity F1", OF_ENTITIES, F1},
    {"entity_precision", "entity precision", OF_ENTITIES, PRECISION},
    {"entity_recall", "entity recall", OF_ENTITIES, RECALL},
};

static struct class_counts plus(struct class_counts a, double sign, struct class_counts b) {
    return (struct class_counts){a.actual + sign * b.actual, a.predicted + sign * b.predicted,
                                 a.right + sign * b.right};
}

struct class_counts counts_over_batches(const struct buffer *counts, size_t item) {
    struct class_counts total = {};
    for (size_t batch = 0; batch < BATCHES; batch++)
        total =
            plus(total, 1, ((const struct class_counts *)counts->bytes)[item * BATCHES + batch]);
    return total;
}

/* Each figure without each batch and, in the last place, with all of them. */
static void find_figures(const struct buffer *counts, const struct row_counts *rows,
                         double figures[FIGURES][BATCHES + 1]) {
    struct class_counts pooled[BATCHES + 1] = {};
    double f1_sums[BATCHES + 1] = {}, present[BATCHES + 1] = {};
    const struct class_counts *own = (const struct class_counts *)counts->bytes;
    for (size_t item = 0; item < counts->size / sizeof *own / BATCHES; item++) {
        const struct class_counts total = counts_over_batches(counts, item);
        /* A label is not dropped from the mean with the one batch that has it. */
        for (size_t batch = 0; total.actual + total.predicted > 0 && batch <= BATCHES; batch++) {
            const struct class_counts rest =
                batch < BATCHES ? plus(total, -1, own[item * BATCHES + batch]) : total;
            pooled[batch] = plus(pooled[batch], 1, rest);
            f1_sums[batch] += rest.right > 0 ? f1_of(rest) : 0;
            present[batch]++;
        }
    }
    struct row_counts all = {};
    for (size_t batch = 0; batch < BATCHES; batch++) {
        all.rows += rows[batch].rows;
        all.wholly_right += rows[batch].wholly_right;
        all.first_right += rows[batch].first_right;
    }
    for (size_t batch = 0; batch <= BATCHES; batch++) {
        const struct row_counts out = batch < BATCHES ? rows[batch] : (struct row_counts){};
        const struct class_counts rest = pooled[batch];
        figures[RECALL][batch] = rest.right / rest.actual;
        figures[PRECISION][batch] = rest.right / rest.predicted;
        figures[F1][batch] = 2 * rest.right / (rest.actual + rest.predicted);
        figures[MACRO_F1][batch] = f1_sums[batch] / present[batch];
        figures[WHOLLY_RIGHT][batch] =
            (all.wholly_right - out.wholly_right) / (all.rows - out.rows);
        figures[FIRST_RIGHT][batch] = (all.first_right - out.first_right) / (all.rows - out.rows);
        for (size_t figure = 0; batch < BATCHES && out.rows == 0 && figure < FIGURES; figure++)
            figures[figure][batch] = NAN;
    }
}

struct metric_list list_metrics_measure(const struct list_counts *counts, size_t repeats,
                                        struct arena *arena) {
    struct metric_list list = {};
    double (*of_classes)[BATCHES + 1] = nullptr, (*of_types)[BATCHES + 1] = nullptr, rows = 0;
    if (!ARENA_NEW(arena, list.of, COUNT_OF(list_metrics)) ||
        !ARENA_NEW(arena, of_classes, FIGURES) || !ARENA_NEW(arena, of_types, FIGURES))
        return list;
    find_figures(&counts->of_class, counts->of_rows, of_classes);
    find_figures(&counts->of_type, counts->of_rows, of_types);
    for (size_t batch = 0; batch < BATCHES; batch++)
        rows += counts->of_rows[batch].rows / (double)repeats;
    for (size_t i = 0; i < COUNT_OF(list_metrics); i++) {
        const enum scope scope = list_metrics[i].scope;
        if ((scope == OF_LABELS) != (counts->target == TARGET_SET) ||
            (scope == OF_ENTITIES && !counts->entities))
            continue;
        const double *values =
            (scope == OF_ENTITIES ? of_types : of_classes)[list_metrics[i].figure];
        struct estimate estimate = {.value = values[BATCHES],
                                    .rows = counts->clusters.size ? (double)counts->clusters.size
                                                                  : rows};
        estimate_jackknife(&estimate, values, BATCHES);
        struct metric_value *metric = &list.of[list.count++];
        *metric = (struct metric_value){list_metrics[i].name, list_metrics[i].label, true,
                                        estimate.value, .left_out = values};
        estimate_interval(&estimate, &metric->low, &metric->high);
    }
    return list;
}
