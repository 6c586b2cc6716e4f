#include "report/text/evaluation.h"

#include "report/text/model.h"

enum { MOST_CONFUSION_CLASSES = 26, MOST_STABILITY_ROWS = 10 };

static void write_method(const percep_report *report, const struct evaluation *result,
                         struct buffer *out) {
    text_data(report->data, result->rows, out);
    if (result->folds) {
        terminal_heading(out, "Method");
        terminal_print(out, "%zu-fold cross-validation, stratified", result->folds);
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
    terminal_heading(out, "Baseline");
    terminal_print(out, "%s, by always answering %s", percent(result->baseline).text,
                   result->classes.of[result->baseline_class]);
    buffer_text(out, "\n\n");
}

static void add_metric(struct grid *grid, const char *label, struct metric_value metric) {
    grid_cell(grid, "%s", label);
    grid_cell(grid, "%s",
              (metric.rate ? percent(metric.value) : significant(metric.value, 3)).text);
    grid_cell(grid, "%s", interval_text(metric.low, metric.high).text);
}

struct grid grid_of_classes(const struct evaluation *result, size_t count, bool page) {
    struct grid grid =
        grid_headed(page ? "class|rows|recall|precision|F1" : "class|rows|recall|precision|f1");
    for (size_t k = 0; k < count; k++) {
        grid_cell(&grid, "%s", result->classes.of[k]);
        grid_cell(&grid, "%s", grouped_digits(result->per_class[k].rows).text);
        grid_cell(&grid, "%s", percent(result->per_class[k].recall).text);
        grid_cell(&grid, "%s", percent(result->per_class[k].precision).text);
        grid_cell(&grid, "%s", percent(result->per_class[k].f1).text);
    }
    return grid;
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
    struct grid grid = grid_headed("strongest weights|mean|sd over folds|same sign");
    for (size_t i = 0; i < MIN(result->stability_count, MOST_STABILITY_ROWS); i++) {
        const struct weight_spread *spread = &result->stability[i];
        const char *class = spread->class ? spread->class : "";
        grid_cell(&grid, "%s%s%s", spread->feature, class[0] ? ", for " : "", class);
        grid_cell(&grid, "%s", significant(spread->mean, 4).text);
        grid_cell(&grid, "%s", significant(spread->deviation, 4).text);
        grid_cell(&grid, "%s", percent(spread->same_sign).text);
    }
    buffer_text(out, "\n");
    grid_write(&grid, out);
}

void text_evaluation(const percep_report *report, struct buffer *out) {
    const struct evaluation *result = &report->validation.evaluation;
    write_method(report, result, out);
    struct grid grid = grid_headed("metric|value|95% interval");
    for (size_t i = 0; i < result->metrics.count; i++)
        add_metric(&grid, result->metrics.of[i].label, result->metrics.of[i]);
    grid_write(&grid, out);
    buffer_text(out, "\n");
    grid = grid_of_classes(result, result->classes.count, false);
    grid_write(&grid, out);
    if (result->classes.count <= MOST_CONFUSION_CLASSES)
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
    const struct evaluation *first = &result->learners->validation.evaluation;
    const char *third = first->positive == NONE ? "macro_f1" : "auc";
    struct grid grid = grid_headed("learner|accuracy|95% interval");
    grid_cell(&grid, page ? "balanced accuracy" : "balanced");
    grid_cell(&grid, "%s", metric_named(first->metrics, third).label);
    grid_cell(&grid, "time");
    grid.columns = grid.count;
    for (size_t i = 0; i < result->count; i++) {
        const struct cross_validation *validation = &result->learners[i].validation;
        const struct metric_list metrics = validation->evaluation.metrics;
        add_metric(&grid, result->learners[i].name, metric_named(metrics, "accuracy"));
        grid_cell(&grid, "%s", percent(metric_named(metrics, "balanced_accuracy").value).text);
        grid_cell(&grid, "%s", percent(metric_named(metrics, third).value).text);
        grid_cell(&grid, "%s", seconds_text(validation->seconds).text);
    }
    return grid;
}

void text_comparison(const percep_report *report, struct buffer *out) {
    const struct comparison *result = &report->comparison;
    const struct learner_result *best = &result->learners[result->best];
    write_method(report, &result->learners->validation.evaluation, out);
    struct grid grid = grid_of_learners(result, false);
    grid_write(&grid, out);
    buffer_text(out,
                "\nThe best of several scores a little high by luck, so test it on new rows.\n");
    terminal_print(out, "Best here: %s. To train it:", best->name);
    buffer_text(out, "\n  ");
    text_command(best->command, out);
    buffer_text(out, " -o model.percep\n");
}
