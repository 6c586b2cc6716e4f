#include "report/html/evaluation.h"

#include "report/html/boundary.h"
#include "report/html/weights.h"
#include "report/svg/charts.h"
#include "report/text/evaluation.h"

#include <math.h>

enum { MOST_MATRIX_CLASSES = 40, MOST_CLASS_ROWS = 200, ROC_BOTTOM = 400 };

static void draw_roc(const struct evaluation *result, struct buffer *out) {
    struct axis x = {
        .high = 1, .title = "false positive rate (1 - specificity)", .kind = AXIS_PERCENT};
    struct axis y = {.high = 1, .title = "sensitivity", .kind = AXIS_PERCENT};
    svg_open(out, "roc", SVG_WIDTH, ROC_BOTTOM + AXIS_DEPTH, "ROC curve",
             caption("AUC %s; positive is %s",
                     percent(metric_named(result->metrics, "auc").value).text,
                     result->classes.of[result->positive])
                 .text);
    axes_draw(out, &x, &y, SVG_WIDTH, ROC_BOTTOM);
    markup(out,
           "<path d=\"M%f %fL%f %f\" stroke=\"#9aa5b1\" stroke-dasharray=\"4 3\"/>\n"
           "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"2\" points=\"",
           x.from, y.from, x.to, y.to, svg_colour(0));
    for (size_t i = 0; i < result->roc_points; i++)
        markup(out, "%f,%f ", axis_place(&x, result->roc[i][0]), axis_place(&y, result->roc[i][1]));
    const double sensitivity = metric_named(result->metrics, "sensitivity").value;
    const double specificity = metric_named(result->metrics, "specificity").value;
    markup(out, "\"/>\n<circle cx=\"%f\" cy=\"%f\" r=\"5\" fill=\"%s\"/>\n",
           axis_place(&x, 1 - specificity), axis_place(&y, sensitivity), svg_colour(1));
    svg_label(out, x.to - 8, y.from - 10, "end", 0, INFINITY,
              caption("The dot: sensitivity %s, specificity %s", percent(sensitivity).text,
                      percent(specificity).text)
                  .text);
    svg_close(out, 0, "The dot marks the threshold in use. The dashed line is chance.");
}

static void draw_commonest_mistakes(struct names classes, const double *matrix,
                                    struct buffer *out) {
    const size_t side = classes.count;
    struct bar bars[MOST_BARS + 1];
    size_t count = 0;
    for (size_t cell = 0; cell < side * side; cell++) {
        size_t actual = cell / side, predicted = cell % side, place = count;
        double rows = matrix[cell];
        if (actual == predicted || rows == 0)
            continue;
        for (; place && bars[place - 1].value < rows; place--)
            bars[place] = bars[place - 1];
        bars[place] = bar_of(
            caption("%s \u2192 %s", classes.of[actual], classes.of[predicted]).text, rows, 1);
        count = MIN(count + 1, MOST_BARS);
    }
    if (count)
        svg_bars(out,
                 (struct chart){"confusion", "Commonest mistakes",
                                "True class \u2192 predicted class", NULL},
                 bars, count, (struct axis){.title = "predictions", .kind = AXIS_WHOLE}, NAN);
}

void page_decisions(const struct evaluation *result, struct buffer *out) {
    if (result->roc)
        draw_roc(result, out);
    if (result->confusion && result->classes.count > MOST_MATRIX_CLASSES)
        draw_commonest_mistakes(result->classes, result->confusion, out);
    else if (result->confusion)
        svg_heat(out,
                 (struct chart){"confusion", "Confusion matrix",
                                "A row for each true class, a column for each predicted class",
                                result->repeats > 1
                                    ? "Each row of the data counts once in each repeat."
                                    : NULL},
                 result->classes, result->classes, result->confusion, true);
}

static struct bar metric_bar(struct metric_value metric, const char *label, size_t colour) {
    struct bar bar = bar_of(label, metric.value, colour);
    bar.low = metric.low;
    bar.high = metric.high;
    return bar;
}

static void draw_metrics(const struct evaluation *result, struct buffer *out) {
    struct bar bars[MOST_BARS];
    size_t count = 0;
    for (size_t i = 0; i < result->metrics.count && count < MOST_BARS; i++)
        if (result->metrics.of[i].rate)
            bars[count++] = metric_bar(result->metrics.of[i], result->metrics.of[i].label, 0);
    svg_bars(
        out,
        (struct chart){"metrics", "Metrics", "With 95% intervals",
                       "The dashed line is the accuracy of always answering the largest class."},
        bars, count, (struct axis){.title = "", .kind = AXIS_PERCENT}, result->baseline);
}

static void draw_stability(const struct cross_validation *result, struct buffer *out) {
    struct bar bars[MOST_BARS];
    const size_t count = MIN(result->stability_count, MOST_BARS);
    for (size_t i = 0; i < count; i++) {
        const struct weight_spread *spread = &result->stability[i];
        const char *class = spread->class ? spread->class : "";
        const double weight = spread->strength;
        const double whisker = fabs(spread->deviation * weight / spread->mean);
        bars[i] = bar_of(caption("%s%s%s", spread->feature, class[0] ? ", for " : "", class).text,
                         weight, weight > 0);
        bars[i].low = weight - whisker;
        bars[i].high = weight + whisker;
    }
    const struct evaluation *pooled = &result->evaluation;
    const char *positive = pooled->positive == NONE ? "" : pooled->classes.of[pooled->positive];
    svg_bars(
        out,
        (struct chart){"weights", "Strongest weights, across the folds",
                       caption("Above 0 speaks for %s", positive[0] ? positive : "the class").text,
                       "The mean, and one standard deviation each way, on the scale that the "
                       "learner saw. A whisker that crosses 0 marks a weight not to rely on."},
        bars, count, (struct axis){.title = "weight"}, NAN);
}

/* Releases the grid. */
static void write_table(const char *id, bool wide, const char *title, struct grid grid,
                        struct buffer *out) {
    markup(out, "<section id=\"%s\" class=\"%s\"><table><caption>%s</caption>\n", id,
           wide ? "wide" : "narrow", title);
    out->failed |= grid.cells.failed;
    const char *cell = grid.cells.bytes;
    for (size_t i = 0; !out->failed && i < grid.count; i++, cell += strlen(cell) + 1) {
        buffer_text(out, i % grid.columns ? "" : "<tr>");
        markup(out, i < grid.columns ? "<th>%s</th>" : "<td>%s</td>", cell);
        buffer_text(out, (i + 1) % grid.columns ? "" : "</tr>\n");
    }
    markup(out, "</table></section>\n");
    buffer_free(&grid.cells);
}

void page_evaluation(const percep_report *report, struct buffer *out) {
    const struct evaluation *result = &report->validation.evaluation;
    draw_metrics(result, out);
    page_boundary(result, NULL, out);
    page_decisions(result, out);
    if (result->plots)
        page_weights(result->plots, out);
    if (report->validation.stability_count)
        draw_stability(&report->validation, out);
    const size_t count = MIN(result->classes.count, MOST_CLASS_ROWS);
    write_table("classes", count > 8,
                count < result->classes.count ? caption("The first %zu classes", count).text
                                              : "Each class",
                grid_of_classes(result, count, true), out);
}

static void write_best(const struct learner_result *best, struct buffer *out) {
    struct buffer command = {0};
    text_command(best->command, &command);
    markup(out,
           "<h2>Best here: %s</h2>\n<p>The best of several scores a little high by luck, so test "
           "it on new rows. To train it:</p>\n<pre>",
           best->name);
    /* A word at a time, as a command with many files is longer than one text may be. */
    for (struct span rest = span_of(buffer_string(&command)); rest.size;)
        markup(out, "%s ", caption_of(span_take(&rest, ' ')).text);
    markup(out, "-o model.percep</pre>\n");
    out->failed |= command.failed;
    buffer_free(&command);
}

void page_comparison(const percep_report *report, struct buffer *out) {
    const struct comparison *result = &report->comparison;
    const size_t count = MIN(result->count, MOST_BARS);
    const char *title = comparison_score(result, 0).label;
    struct bar bars[MOST_BARS];
    for (size_t i = 0; i < count; i++)
        bars[i] =
            metric_bar(comparison_score(result, i), result->learners[i].name, i == result->best);
    svg_bars(out,
             (struct chart){"ranking", "Learners on the same folds",
                            "With 95% intervals; the best is orange", NULL},
             bars, count, (struct axis){.title = title, .kind = AXIS_PERCENT}, NAN);
    write_table("learners", true, "Each learner", grid_of_learners(result, true), out);
    write_best(&result->learners[result->best], out);
    page_decisions(&result->learners[result->best].validation.evaluation, out);
}
