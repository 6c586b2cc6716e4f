#include "report/text/evaluation.h"

#include "report/text/model.h"

enum { MOST_CONFUSION_CLASSES = 26, MOST_STABILITY_ROWS = 10 };

static void write_method(const percep_report *report, const struct cross_validation *validation,
                         struct buffer *out) {
    static const char *const cuts[] = {[SPLIT_SHUFFLE] = "stratified",
                                       [SPLIT_BLOCKS] = "in blocks of neighbouring rows",
                                       [SPLIT_FORWARD] = "each fold by a model of earlier rows"};
    const struct evaluation *result = &validation->evaluation;
    text_data(report->data, report->data ? report->data->rows : 0, result->target, out);
    if (result->folds) {
        terminal_heading(out, "Method");
        terminal_print(out, "%zu-fold cross-validation, %s", result->folds,
                       cuts[validation->method.kind]);
        if (validation->method.copies)
            terminal_print(out, ", with %zu repeated rows kept beside their first",
                           validation->method.copies);
        if (result->repeats > 1)
            terminal_print(out, ", repeated %zu times", result->repeats);
    }
    if (result->groups) {
        terminal_heading(out, "Groups");
        terminal_print(out, "%s; intervals resample whole groups",
                       grouped_digits(result->groups).text);
    }
    if (result->positive != NONE) {
        terminal_heading(out, "Positive");
        terminal_print(out, "%s", result->classes.of[result->positive]);
    }
    if (result->target == TARGET_CLASS) {
        terminal_heading(out, "Baseline");
        terminal_print(out, "%s, by always answering %s", percent(result->baseline).text,
                       result->classes.of[result->baseline_class]);
    }
    buffer_text(out, "\n\n");
}

static void add_metric(struct grid *grid, const char *label, struct metric_value metric) {
    grid_cell(grid, "%s", label);
    grid_cell(
        grid, "%s",
        (metric.rate || isnan(metric.value) ? percent(metric.value) : significant(metric.value, 3))
            .text);
    grid_cell(grid, "%s",
              (metric.rate ? interval_text(metric.low, metric.high)
                           : range_text(metric.low, metric.high, 3))
                  .text);
}

struct grid grid_of_metrics(const char *headings, struct metric_list metrics) {
    struct grid grid = grid_headed(headings);
    for (size_t i = 0; i < metrics.count; i++)
        add_metric(&grid, metrics.of[i].label, metrics.of[i]);
    return grid;
}

struct grid grid_of_subgroups(const struct evaluation *result) {
    const char *lead = result->positive == NONE ? "accuracy" : "auc";
    const char *const others[] = {result->positive == NONE ? "macro_f1" : "sensitivity",
                                  "specificity", "brier", "calibration_intercept"};
    struct grid grid = {};
    grid_cell(&grid, "%s", result->by);
    grid_cell(&grid, "%s", metric_named(result->metrics, lead).label);
    grid_cell(&grid, "95%% interval");
    for (size_t j = 0; j < COUNT_OF(others); j++)
        if (metric_named(result->metrics, others[j]).left_out)
            grid_cell(&grid, "%s", metric_named(result->metrics, others[j]).label);
    grid_cell(&grid, "rows");
    grid.columns = grid.count;
    for (const struct subgroup_result *own = result->subgroups;
         own < result->subgroups + result->subgroup_count; own++) {
        add_metric(&grid, own->name, metric_named(own->metrics, lead));
        for (size_t j = 0; j < COUNT_OF(others); j++) {
            const struct metric_value metric = metric_named(own->metrics, others[j]);
            if (metric_named(result->metrics, others[j]).left_out)
                grid_cell(&grid, "%s",
                          (metric.rate || isnan(metric.value) ? percent(metric.value)
                                                              : significant(metric.value, 3))
                              .text);
        }
        grid_cell(&grid, "%s", grouped_digits(own->rows).text);
    }
    return grid;
}

static struct grid grid_of_results(const char *headings, const char **names,
                                   const struct class_result *results, size_t count) {
    struct grid grid = grid_headed(headings);
    for (size_t k = 0; k < count; k++) {
        grid_cell(&grid, "%s", names[k]);
        grid_cell(&grid, "%s", grouped_digits(results[k].rows).text);
        grid_cell(&grid, "%s", percent(results[k].recall).text);
        grid_cell(&grid, "%s", percent(results[k].precision).text);
        grid_cell(&grid, "%s", percent(results[k].f1).text);
    }
    return grid;
}

struct grid grid_of_classes(const struct evaluation *result, size_t count, bool page) {
    const char *headings = result->target == TARGET_SEQUENCE ? "tag|tokens|recall|precision|F1"
                           : result->target == TARGET_SET    ? "label|rows|recall|precision|F1"
                           : page                            ? "class|rows|recall|precision|F1"
                                                             : "class|rows|recall|precision|f1";
    return grid_of_results(headings, result->classes.of, result->per_class, count);
}

static void write_confusion(const struct evaluation *result, struct buffer *out) {
    const struct names classes = result->classes;
    size_t letters = 0;
    for (size_t k = 0; k < classes.count; k++)
        letters += strlen(classes.of[k]) + 2;
    const bool numbered = letters > 80;
    struct grid grid = {.columns = classes.count + 1};
    grid_cell(&grid, "true \\ predicted");
    for (size_t k = 0; k < classes.count; k++)
        grid_cell(&grid, "%s", numbered ? grouped_digits(k + 1).text : classes.of[k]);
    for (size_t k = 0; k < classes.count; k++) {
        grid_cell(&grid, "%s%s%s", numbered ? grouped_digits(k + 1).text : "", numbered ? " " : "",
                  classes.of[k]);
        for (size_t j = 0; j < classes.count; j++)
            grid_cell(&grid, "%zu", (size_t)result->confusion[k * classes.count + j]);
    }
    buffer_text(out, "\n");
    grid_write(&grid, out);
    if (result->repeats > 1)
        buffer_text(out, "Each row counts once per repeat.\n");
}

static void write_stability(const struct cross_validation *result, struct buffer *out) {
    struct grid grid = grid_headed("strongest weights|mean|95% interval");
    for (size_t i = 0; i < MIN(result->stability_count, MOST_STABILITY_ROWS); i++) {
        const struct weight_spread *spread = &result->stability[i];
        const char *class = spread->class ? spread->class : "";
        grid_cell(&grid, "%s%s%s", spread->feature, class[0] ? ", for " : "", class);
        grid_cell(&grid, "%s", significant(spread->mean, 4).text);
        grid_cell(&grid, "%s", range_text(spread->low, spread->high, 3).text);
    }
    buffer_text(out, "\n");
    grid_write(&grid, out);
}

void text_evaluation(const percep_report *report, struct buffer *out) {
    const struct evaluation *result = &report->validation.evaluation;
    write_method(report, &report->validation, out);
    struct grid grid = grid_of_metrics("metric|value|95% interval", result->metrics);
    grid_write(&grid, out);
    if (result->difference.of) {
        buffer_text(out, "\n");
        grid = grid_of_metrics("this model less the other|difference|95% interval",
                               result->difference);
        grid_write(&grid, out);
    }
    if (result->by) {
        buffer_text(out, "\n");
        grid = grid_of_subgroups(result);
        grid_write(&grid, out);
    }
    if (result->types.count) {
        buffer_text(out, "\n");
        grid = grid_of_results("type|entities|recall|precision|F1", result->types.of,
                               result->per_type, result->types.count);
        grid_write(&grid, out);
    }
    buffer_text(out, "\n");
    grid = grid_of_classes(result, result->classes.count, false);
    grid_write(&grid, out);
    if (result->confusion && result->classes.count <= MOST_CONFUSION_CLASSES)
        write_confusion(result, out);
    if (report->validation.stability_count)
        write_stability(&report->validation, out);
}

void text_command(struct names words, struct buffer *out) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@";
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.of[i];
        bool quoted = word[strspn(word, plain)] != '\0';
        buffer_add(out, " ", i > 0);
        buffer_add(out, "'", quoted);
        for (; *word; word++)
            buffer_add(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
        buffer_add(out, "'", quoted);
    }
}

struct grid grid_of_learners(const struct comparison *result, bool page) {
    const struct metric_list first = result->learners->validation.evaluation.metrics;
    const char *const others[] = {"accuracy", "balanced_accuracy", "auc"};
    struct grid grid = grid_headed("learner");
    grid_cell(&grid, "%s", comparison_score(result, 0).label);
    grid_cell(&grid, "95%% interval");
    bool shown[COUNT_OF(others)];
    for (size_t j = 0; j < COUNT_OF(others); j++) {
        shown[j] =
            strcmp(others[j], result->ranked_by) != 0 && metric_named(first, others[j]).left_out;
        if (shown[j])
            grid_cell(&grid, "%s",
                      j == 1 && !page ? "balanced" : metric_named(first, others[j]).label);
    }
    grid_cell(&grid, "time");
    grid.columns = grid.count;
    for (size_t i = 0; i < result->count; i++) {
        const struct cross_validation *validation = &result->learners[i].validation;
        add_metric(&grid, result->learners[i].name, comparison_score(result, i));
        for (size_t j = 0; j < COUNT_OF(others); j++)
            if (shown[j])
                grid_cell(
                    &grid, "%s",
                    percent(metric_named(validation->evaluation.metrics, others[j]).value).text);
        grid_cell(&grid, "%s", seconds_text(validation->seconds).text);
    }
    return grid;
}

void text_ties(const struct comparison *result, struct buffer *out) {
    size_t count = 0;
    for (size_t i = 0; i < result->count; i++)
        if (result->learners[i].tied)
            buffer_print(out, "%s%s",
                         count++ ? "; " : "On these rows the best cannot be told apart from: ",
                         result->learners[i].name);
    buffer_text(out, count ? ".\n" : "");
}

void text_comparison(const percep_report *report, struct buffer *out) {
    const struct comparison *result = &report->comparison;
    const struct learner_result *best = &result->learners[result->best];
    write_method(report, &result->learners->validation, out);
    struct grid grid = grid_of_learners(result, false);
    grid_write(&grid, out);
    buffer_text(out,
                "\nThe best of several scores a little high by luck, so test it on new rows.\n");
    text_ties(result, out);
    terminal_print(out, "Best here: %s. To train it:", best->name);
    buffer_text(out, "\n  ");
    text_command(best->command, out);
    buffer_text(out, " -o model.percep\n");
}
