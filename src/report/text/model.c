/* The summaries of `train` and `show`. */
#include "base/number.h"
#include "report/lists.h"
#include "report/text/text.h"

enum { MOST_LISTED = 8, MOST_SHOWN_WEIGHTS = 100000 };

static void write_rest(struct buffer *out, size_t count) {
    if (count > MOST_LISTED)
        terminal_print(out, ", and %zu more", count - MOST_LISTED);
}

static void write_columns(const json_t *read_summary, struct buffer *out) {
    static const char *const kinds[] = {"numeric", "categorical", "text"};
    const json_t *left_out = json_object_get(read_summary, "left_out");
    if (!left_out)
        return;
    terminal_heading(out, "Columns");
    for (size_t i = 0, listed = 0; i < COUNT_OF(kinds); i++)
        if (json_count_at(read_summary, kinds[i]))
            terminal_print(out, "%s%s %s", listed++ ? ", " : "",
                           grouped_digits(json_count_at(read_summary, kinds[i])).text, kinds[i]);
    if (json_array_size(left_out))
        terminal_heading(out, "Left out");
    for (size_t i = 0; i < MIN(json_array_size(left_out), MOST_LISTED); i++)
        terminal_print(out, "%s%s (%s)", i ? ", " : "",
                       json_text_at(json_array_get(left_out, i), "column"),
                       json_text_at(json_array_get(left_out, i), "reason"));
    write_rest(out, json_array_size(left_out));
}

void text_data(const json_t *read_summary, size_t rows, struct buffer *out) {
    if (!read_summary)
        return;
    const json_t *files = json_object_get(read_summary, "files"),
                 *header = json_object_get(read_summary, "header");
    terminal_heading(out, "Data");
    terminal_print(out, "%s row%s from %s", grouped_digits(rows).text, plural(rows),
                   text_in(files, 0));
    if (json_array_size(files) > 1)
        terminal_print(out, " and %zu more", json_array_size(files) - 1);
    terminal_print(out, " (%s%s%s)", json_text_at(read_summary, "format"),
                   !header                ? ""
                   : json_is_true(header) ? ", with a header"
                                          : ", no header",
                   json_object_get(read_summary, "streamed") ? ", streamed" : "");
    const char *choice = json_text_at(read_summary, "label_choice");
    if (choice[0]) {
        terminal_heading(out, "Label");
        terminal_print(out, "%s%s", json_is_false(header) ? "column " : "",
                       json_text_at(read_summary, "label"));
        if (span_among(span_of(choice), "first|last"))
            terminal_print(out, " (the %s column; --label chooses another)", choice);
    }
    write_columns(read_summary, out);
    buffer_text(out, "\n");
}

static void write_classes(const json_t *root, struct buffer *out) {
    const json_t *classes = json_object_get(root, "classes"),
                 *counts = json_object_get(root, "class_counts");
    terminal_heading(out, "Classes");
    for (size_t k = 0; k < MIN(json_array_size(classes), MOST_LISTED); k++) {
        terminal_print(out, "%s%s", k ? ", " : "", text_in(classes, k));
        if (counts)
            terminal_print(
                out, " (%s)",
                grouped_digits((size_t)json_integer_value(json_array_get(counts, k))).text);
    }
    write_rest(out, json_array_size(classes));
    if (json_object_get(root, "positive"))
        terminal_print(out, "; positive is %s", json_text_at(root, "positive"));
}

static void write_settings(const json_t *root, struct buffer *out) {
    const char *name = NULL;
    json_t *value = NULL;
    size_t listed = 0, line_start = out->size;
    terminal_heading(out, "Settings");
    json_object_foreach(json_object_get(root, "settings"), name, value) {
        struct span text = span_of(json_string_value(value));
        double number = 0;
        bool fraction = number_parse(text.start, text.size, '.', &number) && number < 1;
        if (!strcmp(name, "multiclass") && json_object_get(root, "positive"))
            continue;
        buffer_add(out, ",", listed > 0);
        if (out->size - line_start > 72) {
            terminal_heading(out, "");
            line_start = out->size;
        } else {
            buffer_add(out, " ", listed > 0);
        }
        terminal_print(out, "%s%s%s", name, text.size ? " " : "",
                       fraction ? number_format_rounded(number, 4).text : text.start);
        listed++;
    }
    if (json_object_get(root, "threshold") ||
        json_is_true(json_object_get(root, "probabilities"))) {
        terminal_heading(out, "Decision");
        bool shifted = json_object_get(root, "threshold");
        terminal_print(out, "%s",
                       json_is_true(json_object_get(root, "probabilities"))
                           ? shifted ? "gives probabilities; " : "gives probabilities"
                           : "");
        if (shifted)
            terminal_print(out, "a threshold of %s is part of the score",
                           number_format_rounded(json_number_at(root, "threshold"), 4).text);
    }
}

static void write_stop(const json_t *root, struct buffer *out) {
    const char *stop = json_text_at(root, "stop");
    size_t epochs = json_count_at(root, "epochs"), wrong = json_count_at(root, "train_errors");
    size_t rows = json_count_at(root, "training_rows");
    terminal_heading(out, "Stop");
    terminal_print(out, "%s, after %s epoch%s", stop, grouped_digits(epochs).text, plural(epochs));
    if (!rows)
        return;
    if (wrong)
        terminal_print(out, ", with %s of %s training rows wrong (%s)", grouped_digits(wrong).text,
                       grouped_digits(rows).text, percent((double)wrong / (double)rows).text);
    else
        terminal_print(out, ", with every training row right");
    if (json_object_get(root, "threshold"))
        terminal_print(out, " before the threshold");
    if (json_object_get(root, "validation_errors")) {
        terminal_heading(out, "");
        terminal_print(out, "the model gets %.0f of %s held-out rows wrong",
                       json_number_at(root, "validation_errors"),
                       grouped_digits(json_count_at(root, "rows") - rows).text);
    }
    if (wrong && !strcmp(stop, "max_epochs") &&
        !strcmp(json_text_at(json_object_get(root, "settings"), "rule"), "classic")) {
        terminal_heading(out, "");
        buffer_text(out, "`percep separable` says whether this rule can ever converge");
    }
}

static void write_history(const json_t *history, struct buffer *out) {
    const json_t *first = json_array_get(history, 0);
    bool weights = json_array_size(json_object_get(first, "weights")) == 1;
    size_t features = json_array_size(json_array_get(json_object_get(first, "weights"), 0));
    struct grid grid = {.columns = 4 + (weights ? features + 1 : 0)};
    static const char *const headings[] = {"epoch", "updates", "errors", "loss"};
    for (size_t j = 0; j < grid.columns; j++)
        if (j < COUNT_OF(headings))
            grid_cell(&grid, "%s", headings[j]);
        else
            grid_cell(&grid, j + 1 < grid.columns ? "w%zu" : "b", j - 3);
    for (size_t i = 0; i < json_array_size(history); i++) {
        const json_t *epoch = json_array_get(history, i);
        for (size_t j = 0; j < 3; j++)
            grid_cell(&grid, "%zu", json_count_at(epoch, headings[j]));
        grid_cell(&grid, "%s", number_format_rounded(json_number_at(epoch, "loss"), 4).text);
        for (size_t j = 0; weights && j <= features; j++) {
            const json_t *list = j < features ? json_array_get(json_object_get(epoch, "weights"), 0)
                                              : json_object_get(epoch, "bias");
            grid_cell(&grid, "%s",
                      number_format_rounded(
                          json_number_value(json_array_get(list, j < features ? j : 0)), 5)
                          .text);
        }
    }
    buffer_text(out, "\n");
    grid_write(&grid, out);
}

void text_training(const json_t *root, struct buffer *out) {
    const json_t *seconds = json_object_get(root, "seconds"),
                 *constant = json_object_get(root, "constant");
    text_data(json_object_get(root, "data"), json_count_at(root, "rows"), out);
    terminal_heading(out, "Features");
    terminal_print(out, "%s", grouped_digits(json_count_at(root, "features")).text);
    size_t filled = json_count_at(root, "filled");
    if (filled)
        terminal_print(out, "; %s missing cell%s filled with the column's mean",
                       grouped_digits(filled).text, plural(filled));
    for (size_t i = 0; i < MIN(json_array_size(constant), MOST_LISTED); i++)
        terminal_print(out, "%s%s", i ? ", " : "; constant, so left out: ", text_in(constant, i));
    write_rest(out, json_array_size(constant));
    write_classes(root, out);
    write_settings(root, out);
    write_stop(root, out);
    terminal_heading(out, "Time");
    terminal_print(out, "%s to read, %s to train",
                   seconds_text(json_number_at(seconds, "read")).text,
                   seconds_text(json_number_at(seconds, "train")).text);
    buffer_text(out, "\n");
    if (json_is_true(json_object_get(root, "trace")))
        write_history(json_object_get(root, "history"), out);
}

void text_weights(const json_t *root, struct buffer *out) {
    const json_t *features = json_object_get(root, "features"),
                 *weights = json_object_get(root, "weights");
    size_t outputs = json_array_size(weights), count = json_array_size(features);
    struct grid grid = {.columns = outputs + 1};
    grid_cell(&grid, "feature");
    for (size_t k = 0; k < outputs; k++)
        grid_cell(&grid, "%s",
                  outputs == 1 ? "weight" : text_in(json_object_get(root, "classes"), k));
    for (size_t i = 0; i <= count; i++) {
        grid_cell(&grid, "%s", i < count ? text_in(features, i) : "(bias)");
        for (size_t k = 0; k < outputs; k++) {
            const json_t *value = i < count ? json_array_get(json_array_get(weights, k), i)
                                            : json_array_get(json_object_get(root, "bias"), k);
            grid_cell(&grid, "%s", number_format_rounded(json_number_value(value), 6).text);
        }
    }
    grid_write(&grid, out);
}

static void write_words(const json_t *root, struct buffer *out) {
    const json_t *lists = json_object_get(root, "words");
    buffer_text(out, "\nStrongest words\n");
    for (size_t k = 0; k < json_array_size(lists); k++) {
        const json_t *words = json_array_get(lists, k);
        terminal_print(out, "%s:", text_in(json_object_get(root, "classes"), k));
        for (size_t i = 0; i < json_array_size(words); i++)
            terminal_print(out, "%s %s", i ? "," : "",
                           json_text_at(json_array_get(words, i), "word"));
        buffer_text(out, "\n");
    }
}

void text_model(const json_t *root, struct buffer *out) {
    write_classes(root, out);
    write_settings(root, out);
    write_stop(root, out);
    buffer_text(out, "\n");
    size_t features = json_array_size(json_object_get(root, "features"));
    if (features * json_array_size(json_object_get(root, "weights")) > MOST_SHOWN_WEIGHTS) {
        terminal_heading(out, "Weights");
        terminal_print(out, "too many to print, on %s features; --json gives them",
                       grouped_digits(features).text);
        buffer_text(out, "\n");
    } else if (json_object_get(root, "weights") &&
               json_array_size(json_object_get(root, "strengths"))) {
        buffer_text(out, "\nWeights, per unit of each input\n");
        text_weights(root, out);
    }
    if (json_object_get(root, "words"))
        write_words(root, out);
}
