#include "report/json/evaluation.h"

#include "report/json/model.h"
#include "report/json/read_summary.h"

#include <math.h>

#define AS_SPELLING_ITEM(constant, spelling) spelling,

/* For each row of the grid, the runs of cells that get one class, as [class, cells]. */
static json_t *regions(const struct plots *plots) {
    json_t *rows = json_array();
    for (size_t y = 0, cell = 0; y < GRID_SIDE; y++) {
        json_t *runs = json_array();
        for (; cell < (y + 1) * GRID_SIDE; cell += plots_run_length(plots, cell))
            json_push(&runs,
                      json_pack("[ii]", plots->regions[cell], (int)plots_run_length(plots, cell)));
        json_push(&rows, runs);
    }
    return rows;
}

static void put_plane(json_t **root, const struct plots *plots) {
    json_t *list = json_array();
    for (size_t i = 0; i < plots->point_count; i++) {
        json_t *point = json_reals(plots->points[i].at, 2);
        json_push(&point, json_count(plots->points[i].class));
        json_push(&list, point);
    }
    json_put(root, "points", list);
    json_put(root, "ranges", json_reals(plots->ranges, COUNT_OF(plots->ranges)));
    if (plots->regions)
        json_put(root, "regions", regions(plots));
}

static json_t *json_plots(const struct plots *plots) {
    json_t *root = json_object();
    json_put_outline(&root, &plots->outline);
    json_put_words(&root, plots->words, plots->outline.classes.count);
    json_put(&root, "features", json_count(plots->features));
    if (plots->scaled) {
        json_t *list = json_array();
        for (size_t i = 0; i < plots->strongest.count; i++)
            json_push(&list,
                      json_pack("{ss so}", "feature", plots->strongest.of[i], "scaled",
                                json_reals(plots->scaled + i * plots->outputs, plots->outputs)));
        json_put(&root, "strongest", list);
    }
    if (plots->table.features.of)
        json_put(&root, "names", json_texts(plots->table.features));
    json_put_weights(&root, plots->table);
    if (plots->point_count)
        put_plane(&root, plots);
    return root;
}

static void put_metric_list(json_t **root, struct metric_list metrics) {
    json_t *intervals = json_object();
    for (const struct metric_value *metric = metrics.of; metric < metrics.of + metrics.count;
         metric++) {
        json_put(root, metric->name, json_finite(metric->value));
        json_put(&intervals, metric->name,
                 isnan(metric->value) ? json_null()
                                      : json_reals((double[]){metric->low, metric->high}, 2));
    }
    json_put(root, "intervals", intervals);
}

static void put_curve(json_t **root, const char *key, const struct curve *curve) {
    json_t *points = curve->count ? json_array() : nullptr;
    for (size_t i = 0; i < curve->count; i++)
        json_push(&points, json_reals(curve_point(curve, i), curve->width));
    if (curve->count)
        json_put(root, key, points);
}

static void put_metrics(json_t **root, const struct evaluation *result) {
    put_metric_list(root, result->metrics);
    if (result->positive != NONE)
        json_put(root, "positive", json_string(result->classes.of[result->positive]));
    put_curve(root, "roc", &result->curves.roc);
    put_curve(root, "precision_recall", &result->curves.precision_recall);
    put_curve(root, "calibration_curve", &result->curves.calibration);
    put_curve(root, "decision_curve", &result->curves.decision);
    json_t *subgroups = result->by ? json_array() : nullptr,
           *difference = result->difference.of ? json_object() : nullptr;
    for (size_t i = 0; i < result->subgroup_count; i++) {
        json_t *entry =
            json_pack("{ss ss so}", "column", result->by, "value", result->subgroups[i].name,
                      "rows", json_count(result->subgroups[i].rows));
        put_metric_list(&entry, result->subgroups[i].metrics);
        json_push(&subgroups, entry);
    }
    for (size_t i = 0; result->difference.of && i < result->difference.count; i++) {
        const struct metric_value *gap = &result->difference.of[i];
        json_put(&difference, gap->name,
                 json_pack("{so so so}", "value", json_finite(gap->value), "low",
                           json_finite(gap->low), "high", json_finite(gap->high)));
    }
    if (result->by)
        json_put(root, "subgroups", subgroups);
    if (result->difference.of)
        json_put(root, "difference", difference);
}

/* `item` and `unit` are the keys of each name and of its count. */
static json_t *json_results(const char *item, const char *unit, struct names names,
                            const struct class_result *results) {
    json_t *list = json_array();
    for (size_t k = 0; k < names.count; k++)
        json_push(&list,
                  json_pack("{ss so so so so}", item, names.of[k], unit,
                            json_count(results[k].rows), "recall", json_finite(results[k].recall),
                            "precision", json_finite(results[k].precision), "f1",
                            json_finite(results[k].f1)));
    return list;
}

static void put_classes(json_t **root, const struct evaluation *result) {
    const size_t classes = result->classes.count;
    json_put(root, "per_class", json_results("class", "rows", result->classes, result->per_class));
    if (result->types.count)
        json_put(root, "per_type",
                 json_results("type", "entities", result->types, result->per_type));
    if (!result->confusion)
        return;
    json_t *matrix = json_array();
    for (size_t actual = 0; actual < classes; actual++) {
        json_t *row = json_array();
        for (size_t k = 0; k < classes; k++)
            json_push(&row, json_count((size_t)result->confusion[actual * classes + k]));
        json_push(&matrix, row);
    }
    json_put(root, "confusion", matrix);
}

json_t *json_metrics(const struct evaluation *evaluation, const struct read_summary *data) {
    json_t *root = json_object();
    json_put(&root, "rows", json_count(evaluation->rows));
    if (evaluation->groups)
        json_put(&root, "groups", json_count(evaluation->groups));
    json_put(&root, "classes", json_texts(evaluation->classes));
    put_metrics(&root, evaluation);
    if (evaluation->target == TARGET_CLASS) {
        json_put(&root, "baseline", json_finite(evaluation->baseline));
        json_put(&root, "baseline_class",
                 json_string(evaluation->classes.of[evaluation->baseline_class]));
    }
    put_classes(&root, evaluation);
    json_put_data(&root, data);
    if (evaluation->plots)
        json_put(&root, "plots", json_plots(evaluation->plots));
    return root;
}

static json_t *json_stability(const struct cross_validation *result) {
    json_t *list = json_array();
    for (size_t i = 0; i < result->stability_count; i++) {
        const struct weight_spread *spread = &result->stability[i];
        json_t *entry = json_pack("{ss ss*}", "feature", spread->feature, "class", spread->class);
        json_put(&entry, "mean", json_finite(spread->mean));
        json_put(&entry, "deviation", json_finite(spread->deviation));
        json_put(&entry, "low", json_finite(spread->low));
        json_put(&entry, "high", json_finite(spread->high));
        json_put(&entry, "strength", json_finite(spread->strength));
        json_push(&list, entry);
    }
    return list;
}

static json_t *json_validation(const struct cross_validation *result,
                               const struct read_summary *data, bool with_stability) {
    json_t *root = json_metrics(&result->evaluation, data);
    if (!result->evaluation.folds)
        return root;
    json_put(&root, "folds", json_count(result->evaluation.folds));
    static const char *const splits[] = {SPLITS(AS_SPELLING_ITEM)};
    json_put(&root, "split", json_string(splits[result->method.kind]));
    json_put(&root, "copies", json_count(result->method.copies));
    json_put(&root, "repeats", json_count(result->evaluation.repeats));
    if (result->fold_count)
        json_put(&root, "fold_accuracy", json_reals(result->fold_accuracy, result->fold_count));
    if (with_stability)
        json_put(&root, "stability", json_stability(result));
    json_put(&root, "seconds", json_real(result->seconds));
    return root;
}

json_t *json_evaluation(const percep_report *report) {
    return json_validation(&report->validation, report->data, true);
}

json_t *json_comparison(const percep_report *report) {
    const struct comparison *result = &report->comparison;
    const struct learner_result *best = &result->learners[result->best];
    json_t *list = json_array();
    for (size_t i = 0; i < result->count; i++) {
        json_t *entry = json_validation(&result->learners[i].validation, nullptr, false);
        json_put(&entry, "name", json_string(result->learners[i].name));
        json_put(&entry, "command", json_texts(result->learners[i].command));
        json_put(&entry, "tied", json_boolean(result->learners[i].tied));
        json_push(&list, entry);
    }
    json_t *root = json_pack("{ss ss}", "best", best->name, "ranked_by", result->ranked_by);
    json_put(&root, "command", json_texts(best->command));
    json_put(&root, "results", list);
    json_put_data(&root, report->data);
    return root;
}
