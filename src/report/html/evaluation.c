/* The pages of `eval`, `cv` and `compare`. */
#include "report/html/page.h"
#include "report/text/text.h"

#include <math.h>

enum { MOST_BARS = 20, MOST_MATRIX_CLASSES = 40, MOST_CLASS_ROWS = 200, ROC_BOTTOM = 400 };

static void draw_roc(const json_t *evaluation, const json_t *curve, struct buffer *out) {
    struct axis x = {
        .high = 1, .title = "false positive rate (1 - specificity)", .kind = AXIS_PERCENT};
    struct axis y = {.high = 1, .title = "sensitivity", .kind = AXIS_PERCENT};
    svg_open(out, "roc", SVG_WIDTH, ROC_BOTTOM + AXIS_DEPTH, "ROC curve",
             caption("AUC %s; positive is %s", percent(json_number_at(evaluation, "auc")).text,
                     json_text_at(evaluation, "positive"))
                 .text);
    axes_draw(out, &x, &y, SVG_WIDTH, ROC_BOTTOM);
    markup(out,
           "<path d=\"M%f %fL%f %f\" stroke=\"#9aa5b1\" stroke-dasharray=\"4 3\"/>\n"
           "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"2\" points=\"",
           x.from, y.from, x.to, y.to, svg_colour(0));
    for (size_t i = 0; i < json_array_size(curve); i++)
        markup(out, "%f,%f ", axis_place(&x, number_in(json_array_get(curve, i), 0)),
               axis_place(&y, number_in(json_array_get(curve, i), 1)));
    const double sensitivity = json_number_at(evaluation, "sensitivity");
    const double specificity = json_number_at(evaluation, "specificity");
    markup(out, "\"/>\n<circle cx=\"%f\" cy=\"%f\" r=\"5\" fill=\"%s\"/>\n",
           axis_place(&x, 1 - specificity), axis_place(&y, sensitivity), svg_colour(1));
    svg_label(out, x.to - 8, y.from - 10, "end", 0, INFINITY,
              caption("The dot: sensitivity %s, specificity %s", percent(sensitivity).text,
                      percent(specificity).text)
                  .text);
    svg_close(out, 0, "The dot marks the threshold in use. The dashed line is chance.");
}

static void draw_commonest_mistakes(const json_t *classes, const json_t *matrix,
                                    struct buffer *out) {
    const size_t side = json_array_size(classes);
    struct bar bars[MOST_BARS + 1];
    size_t count = 0;
    for (size_t cell = 0; cell < side * side; cell++) {
        size_t actual = cell / side, predicted = cell % side, place = count;
        double rows = number_in(json_array_get(matrix, actual), predicted);
        if (actual == predicted || rows == 0)
            continue;
        for (; place && bars[place - 1].value < rows; place--)
            bars[place] = bars[place - 1];
        bars[place] = (struct bar){"", rows, NAN, NAN, 1};
        bar_name(
            &bars[place],
            caption("%s \u2192 %s", text_in(classes, actual), text_in(classes, predicted)).text);
        count = MIN(count + 1, MOST_BARS);
    }
    if (count)
        svg_bars(out,
                 (struct chart){"confusion", "Commonest mistakes",
                                "True class \u2192 predicted class", NULL},
                 bars, count, (struct axis){.title = "predictions", .kind = AXIS_WHOLE}, NAN);
}

void page_decisions(const json_t *evaluation, struct buffer *out) {
    const json_t *classes = json_object_get(evaluation, "classes");
    const json_t *matrix = json_object_get(evaluation, "confusion");
    const json_t *curve = json_object_get(evaluation, "roc");
    if (curve)
        draw_roc(evaluation, curve, out);
    if (matrix && json_array_size(classes) > MOST_MATRIX_CLASSES)
        draw_commonest_mistakes(classes, matrix, out);
    else if (matrix)
        svg_heat(out,
                 (struct chart){"confusion", "Confusion matrix",
                                "A row for each true class, a column for each predicted class",
                                json_count_at(evaluation, "repeats") > 1
                                    ? "Each row of the data counts once in each repeat."
                                    : NULL},
                 classes, classes, matrix, true);
}

static struct bar metric_bar(const json_t *evaluation, const char *metric, const char *label) {
    const json_t *ends = json_object_get(json_object_get(evaluation, "intervals"), metric);
    struct bar bar = {"", json_number_at(evaluation, metric), number_in(ends, 0),
                      number_in(ends, 1), 0};
    bar_name(&bar, label);
    return bar;
}

static struct caption metric_name(const char *key) {
    struct caption name = caption("%s", strcmp(key, "auc") == 0        ? "AUC"
                                        : strcmp(key, "macro_f1") == 0 ? "macro F1"
                                                                       : key);
    for (char *gap = strchr(name.text, '_'); gap; gap = strchr(gap, '_'))
        *gap = ' ';
    return name;
}

static void draw_metrics(const json_t *root, struct buffer *out) {
    struct bar bars[MOST_BARS];
    size_t count = 0;
    const char *key = NULL;
    json_t *ends = NULL;
    json_object_foreach(json_object_get(root, "intervals"), key, ends) {
        if (count < MOST_BARS)
            bars[count++] = metric_bar(root, key, metric_name(key).text);
    }
    svg_bars(
        out,
        (struct chart){"metrics", "Metrics", "With 95% intervals",
                       "The dashed line is the accuracy of always answering the largest class."},
        bars, count, (struct axis){.title = "", .kind = AXIS_PERCENT},
        json_number_at(root, "baseline"));
}

static void draw_stability(const json_t *root, const json_t *list, struct buffer *out) {
    struct bar bars[MOST_BARS];
    const size_t count = MIN(json_array_size(list), MOST_BARS);
    for (size_t i = 0; i < count; i++) {
        const json_t *entry = json_array_get(list, i);
        const char *class = json_text_at(entry, "class");
        double weight = json_number_at(entry, "strength");
        double spread =
            fabs(json_number_at(entry, "deviation") * weight / json_number_at(entry, "mean"));
        bars[i] = (struct bar){"", weight, weight - spread, weight + spread, weight > 0};
        bar_name(&bars[i],
                 caption("%s%s%s", json_text_at(entry, "feature"), class[0] ? ", for " : "", class)
                     .text);
    }
    const char *positive = json_text_at(root, "positive");
    svg_bars(
        out,
        (struct chart){"weights", "Strongest weights, across the folds",
                       caption("Above 0 speaks for %s", positive[0] ? positive : "the class").text,
                       "The mean, and one standard deviation each way, on the scale that the "
                       "learner saw. A whisker that crosses 0 marks a weight not to rely on."},
        bars, count, (struct axis){.title = "weight"}, NAN);
}

static void write_rates(const json_t *entry, const char *const *keys, size_t count,
                        struct buffer *out) {
    for (size_t i = 0; i < count; i++)
        markup(out, "<td>%s</td>", percent(json_number_at(entry, keys[i])).text);
}

static void list_classes(const json_t *list, struct buffer *out) {
    static const char *const rates[] = {"recall", "precision", "f1"};
    const size_t count = MIN(json_array_size(list), MOST_CLASS_ROWS);
    markup(out,
           "<section id=\"classes\" class=\"%s\"><table><caption>%s</caption>\n"
           "<tr><th>class</th><th>rows</th><th>recall</th><th>precision</th><th>F1</th></tr>\n",
           count > 8 ? "wide" : "narrow",
           count < json_array_size(list) ? caption("The first %zu classes", count).text
                                         : "Each class");
    for (size_t k = 0; k < count; k++) {
        const json_t *entry = json_array_get(list, k);
        markup(out, "<tr><td>%s</td><td>%s</td>", json_text_at(entry, "class"),
               grouped_digits(json_count_at(entry, "rows")).text);
        write_rates(entry, rates, COUNT_OF(rates), out);
        markup(out, "</tr>\n");
    }
    markup(out, "</table></section>\n");
}

void page_evaluation(const json_t *root, struct buffer *out) {
    const json_t *stability = json_object_get(root, "stability");
    draw_metrics(root, out);
    page_boundary(root, NULL, out);
    page_decisions(root, out);
    page_weights(root, out);
    if (json_array_size(stability))
        draw_stability(root, stability, out);
    list_classes(json_object_get(root, "per_class"), out);
}

static void list_learners(const json_t *results, struct buffer *out) {
    const char *const rates[] = {"balanced_accuracy",
                                 json_object_get(json_array_get(results, 0), "auc") ? "auc"
                                                                                    : "macro_f1"};
    markup(out,
           "<section id=\"learners\" class=\"wide\"><table><caption>Each "
           "learner</caption>\n<tr><th>learner</th>"
           "<th>accuracy</th><th>95%% interval</th><th>%s</th><th>%s</th><th>time</th></tr>\n",
           metric_name(rates[0]).text, metric_name(rates[1]).text);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        markup(out, "<tr><td>%s</td><td>%s</td><td>%s</td>", json_text_at(result, "name"),
               percent(json_number_at(result, "accuracy")).text,
               interval_text(result, "accuracy").text);
        write_rates(result, rates, COUNT_OF(rates), out);
        markup(out, "<td>%s</td></tr>\n", seconds_text(json_number_at(result, "seconds")).text);
    }
    markup(out, "</table></section>\n");
}

static void write_best(const json_t *root, struct buffer *out) {
    struct buffer command = {0};
    text_command(json_object_get(root, "command"), &command);
    markup(out,
           "<h2>Best here: %s</h2>\n<p>The best of several scores a little high by luck, so test "
           "it on new rows. To train it:</p>\n<pre>",
           json_text_at(root, "best"));
    /* A word at a time, as a command with many files is longer than one text may be. */
    for (struct span rest = span_of(buffer_string(&command)); rest.size;)
        markup(out, "%s ", caption_of(span_take(&rest, ' ')).text);
    markup(out, "-o model.percep</pre>\n");
    out->failed |= command.failed;
    buffer_free(&command);
}

void page_comparison(const json_t *root, struct buffer *out) {
    const json_t *results = json_object_get(root, "results"), *best = NULL;
    const char *metric = json_text_at(root, "ranked_by");
    const size_t count = MIN(json_array_size(results), MOST_BARS);
    struct bar bars[MOST_BARS];
    for (size_t i = 0; i < count; i++) {
        const json_t *result = json_array_get(results, i);
        bars[i] = metric_bar(result, metric, json_text_at(result, "name"));
        bars[i].colour = strcmp(json_text_at(result, "name"), json_text_at(root, "best")) == 0;
        best = bars[i].colour ? result : best;
    }
    svg_bars(out,
             (struct chart){"ranking", "Learners on the same folds",
                            "With 95% intervals; the best is orange", NULL},
             bars, count, (struct axis){.title = metric_name(metric).text, .kind = AXIS_PERCENT},
             NAN);
    list_learners(results, out);
    write_best(root, out);
    page_decisions(best, out);
}
