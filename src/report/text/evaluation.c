/* The results of `eval`, `cv` and `compare`. */
#include "base/number.h"
#include "report/text/text.h"

enum { MOST_CONFUSION_CLASSES = 26, MOST_STABILITY_ROWS = 10 };

static const struct {
    const char *key, *name;
} metrics[] = {
    {"accuracy", "accuracy"},
    {"balanced_accuracy", "balanced accuracy"},
    {"macro_f1", "macro F1"},
    {"sensitivity", "sensitivity"},
    {"specificity", "specificity"},
    {"precision", "precision"},
    {"negative_predictive_value", "negative predictive value"},
    {"auc", "AUC"},
};

static void write_method(const json_t *root, struct buffer *out) {
    if (json_object_get(root, "folds")) {
        terminal_heading(out, "Method");
        terminal_print(out, "%zu-fold cross-validation, stratified", json_count_at(root, "folds"));
        if (json_count_at(root, "repeats") > 1)
            terminal_print(out, ", repeated %zu times", json_count_at(root, "repeats"));
    }
    if (json_object_get(root, "groups")) {
        terminal_heading(out, "Groups");
        terminal_print(out, "%s; intervals resample whole groups",
                       grouped_digits(json_count_at(root, "groups")).text);
    }
    if (json_object_get(root, "positive")) {
        terminal_heading(out, "Positive");
        terminal_print(out, "%s", json_text_at(root, "positive"));
    }
    terminal_heading(out, "Baseline");
    terminal_print(out, "%s, by always answering %s",
                   percent(json_number_at(root, "baseline")).text,
                   json_text_at(root, "baseline_class"));
    buffer_text(out, "\n\n");
}

static void write_metrics(const json_t *root, struct buffer *out) {
    struct grid grid = {.columns = 3};
    grid_cell(&grid, "metric");
    grid_cell(&grid, "value");
    grid_cell(&grid, "95%% interval");
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        if (!json_object_get(root, metrics[i].key))
            continue;
        grid_cell(&grid, "%s", metrics[i].name);
        grid_cell(&grid, "%s", percent(json_number_at(root, metrics[i].key)).text);
        grid_cell(&grid, "%s", interval_text(root, metrics[i].key).text);
    }
    if (json_object_get(root, "log_loss")) {
        grid_cell(&grid, "log loss");
        grid_cell(&grid, "%s", number_format_rounded(json_number_at(root, "log_loss"), 3).text);
        grid_cell(&grid, "%s", "");
    }
    grid_write(&grid, out);
}

static void write_classes(const json_t *root, struct buffer *out) {
    static const char *const rates[] = {"recall", "precision", "f1"};
    const json_t *classes = json_object_get(root, "per_class");
    struct grid grid = {.columns = 2 + COUNT_OF(rates)};
    grid_cell(&grid, "class");
    grid_cell(&grid, "rows");
    for (size_t j = 0; j < COUNT_OF(rates); j++)
        grid_cell(&grid, "%s", rates[j]);
    for (size_t k = 0; k < json_array_size(classes); k++) {
        const json_t *entry = json_array_get(classes, k);
        grid_cell(&grid, "%s", json_text_at(entry, "class"));
        grid_cell(&grid, "%s", grouped_digits(json_count_at(entry, "rows")).text);
        for (size_t j = 0; j < COUNT_OF(rates); j++)
            grid_cell(&grid, "%s", percent(json_number_at(entry, rates[j])).text);
    }
    buffer_text(out, "\n");
    grid_write(&grid, out);
}

static void write_confusion(const json_t *root, struct buffer *out) {
    const json_t *classes = json_object_get(root, "classes"),
                 *matrix = json_object_get(root, "confusion");
    size_t count = json_array_size(classes), letters = 0;
    if (count > MOST_CONFUSION_CLASSES)
        return;
    for (size_t k = 0; k < count; k++)
        letters += json_string_length(json_array_get(classes, k)) + 2;
    bool numbered = letters > 80;
    struct grid grid = {.columns = count + 1};
    grid_cell(&grid, "true \\ predicted");
    for (size_t k = 0; k < count; k++)
        grid_cell(&grid, "%s",
                  numbered ? grouped_digits(k + 1).text
                           : json_string_value(json_array_get(classes, k)));
    for (size_t k = 0; k < count; k++) {
        grid_cell(&grid, "%s%s%s", numbered ? grouped_digits(k + 1).text : "", numbered ? " " : "",
                  json_string_value(json_array_get(classes, k)));
        for (size_t j = 0; j < count; j++)
            grid_cell(&grid, "%zu",
                      (size_t)json_integer_value(json_array_get(json_array_get(matrix, k), j)));
    }
    buffer_text(out, "\n");
    grid_write(&grid, out);
    if (json_count_at(root, "repeats") > 1)
        buffer_text(out, "Each row counts once per repeat.\n");
}

static void write_stability(const json_t *list, struct buffer *out) {
    struct grid grid = {.columns = 4};
    grid_cell(&grid, "strongest weights");
    grid_cell(&grid, "mean");
    grid_cell(&grid, "sd over folds");
    grid_cell(&grid, "same sign");
    for (size_t i = 0; i < MIN(json_array_size(list), MOST_STABILITY_ROWS); i++) {
        const json_t *entry = json_array_get(list, i);
        const char *class = json_text_at(entry, "class");
        grid_cell(&grid, "%s%s%s", json_text_at(entry, "feature"), class[0] ? ", for " : "", class);
        grid_cell(&grid, "%s", number_format_rounded(json_number_at(entry, "mean"), 4).text);
        grid_cell(&grid, "%s", number_format_rounded(json_number_at(entry, "deviation"), 4).text);
        grid_cell(&grid, "%s", percent(json_number_at(entry, "same_sign")).text);
    }
    buffer_text(out, "\n");
    grid_write(&grid, out);
}

void text_evaluation(const json_t *root, struct buffer *out) {
    text_data(json_object_get(root, "data"), json_count_at(root, "rows"), out);
    write_method(root, out);
    write_metrics(root, out);
    write_classes(root, out);
    write_confusion(root, out);
    if (json_array_size(json_object_get(root, "stability")))
        write_stability(json_object_get(root, "stability"), out);
}

void text_command(const json_t *words, struct buffer *out) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@";
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        bool quoted = word[strspn(word, plain)] != '\0';
        buffer_add(out, " ", i > 0);
        buffer_add(out, "'", quoted);
        for (; *word; word++)
            buffer_add(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
        buffer_add(out, "'", quoted);
    }
}

void text_comparison(const json_t *root, struct buffer *out) {
    const json_t *results = json_object_get(root, "results"), *first = json_array_get(results, 0);
    bool two_classes = json_object_get(first, "auc");
    text_data(json_object_get(root, "data"), json_count_at(first, "rows"), out);
    write_method(first, out);
    const char *const headings[] = {
        "learner", "accuracy", "95% interval", "balanced", two_classes ? "AUC" : "macro F1",
        "time"};
    struct grid grid = {.columns = COUNT_OF(headings)};
    for (size_t j = 0; j < grid.columns; j++)
        grid_cell(&grid, "%s", headings[j]);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        grid_cell(&grid, "%s", json_text_at(result, "name"));
        grid_cell(&grid, "%s", percent(json_number_at(result, "accuracy")).text);
        grid_cell(&grid, "%s", interval_text(result, "accuracy").text);
        grid_cell(&grid, "%s", percent(json_number_at(result, "balanced_accuracy")).text);
        grid_cell(&grid, "%s",
                  percent(json_number_at(result, two_classes ? "auc" : "macro_f1")).text);
        grid_cell(&grid, "%s", seconds_text(json_number_at(result, "seconds")).text);
    }
    grid_write(&grid, out);
    buffer_text(out,
                "\nThe best of several scores a little high by luck, so test it on new rows.\n");
    terminal_print(out, "Best here: %s. To train it:", json_text_at(root, "best"));
    buffer_text(out, "\n  ");
    text_command(json_object_get(root, "command"), out);
    buffer_text(out, " -o model.percep\n");
}
