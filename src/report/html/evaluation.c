#include "report/html/evaluation.h"

#include "report/html/boundary.h"
#include "report/html/curves.h"
#include "report/html/weights.h"
#include "report/svg/charts.h"
#include "report/text/evaluation.h"

#include <math.h>

enum { MOST_MATRIX_CLASSES = 40, MOST_CLASS_ROWS = 200 };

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
                                "True class \u2192 predicted class", nullptr},
                 bars, count, (struct axis){.title = "predictions", .kind = AXIS_WHOLE}, NAN);
}

void page_decisions(const struct evaluation *result, struct buffer *out) {
    page_curves(result, out);
    if (result->confusion && result->classes.count > MOST_MATRIX_CLASSES)
        draw_commonest_mistakes(result->classes, result->confusion, out);
    else if (result->confusion)
        svg_heat(out,
                 (struct chart){"confusion", "Confusion matrix",
                                "A row for each true class, a column for each predicted class",
                                result->repeats > 1
                                    ? "Each row of the data counts once in each repeat."
                                    : nullptr},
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
    svg_bars(out,
             (struct chart){
                 "metrics", "Metrics", "With 95% intervals",
                 result->target == TARGET_CLASS
                     ? "The dashed line is the accuracy of always answering the largest class."
                     : nullptr},
             bars, count, (struct axis){.title = "", .kind = AXIS_PERCENT}, result->baseline);
}

static void draw_stability(const struct cross_validation *result, struct buffer *out) {
    struct bar bars[MOST_BARS];
    const size_t count = MIN(result->stability_count, MOST_BARS);
    for (size_t i = 0; i < count; i++) {
        const struct weight_spread *spread = &result->stability[i];
        const char *class = spread->class ? spread->class : "";
        const double weight = spread->strength;
        const double whisker = fabs((spread->high - spread->mean) * weight / spread->mean);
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
                       "The mean and its 95% interval, on the scale that the learner saw."},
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
    write_table("figures", false, "Results",
                grid_of_metrics("metric|value|95% interval", result->metrics), out);
    if (result->difference.of)
        write_table("difference", false, "This model less the other, on the same rows",
                    grid_of_metrics("metric|difference|95% interval", result->difference), out);
    if (result->by)
        write_table("subgroups", true, "Subgroups", grid_of_subgroups(result), out);
    page_boundary(result, nullptr, out);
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

static void write_best(const struct comparison *result, struct buffer *out) {
    const struct learner_result *best = &result->learners[result->best];
    struct buffer command = {};
    text_command(best->command, &command);
    markup(out,
           "<h2>Best here: %s</h2>\n<p>The best of several scores a little high by luck, so test "
           "it on new rows. To train it:</p>\n<pre>",
           best->name);
    /* A word at a time, as a command with many files is longer than one text may be. */
    for (struct span rest = span_of(buffer_string(&command)); rest.size;)
        markup(out, "%s ", caption_of(span_take(&rest, ' ')).text);
    command.size = 0;
    text_ties(result, &command);
    markup(out, "-o model.percep</pre>\n<p>%s</p>\n", buffer_string(&command));
    out->failed |= command.failed;
    buffer_free(&command);
}

void page_comparison(const percep_report *report, struct buffer *out) {
    const struct comparison *result = &report->comparison;
    size_t count = 0;
    const char *title = comparison_score(result, 0).label;
    struct bar bars[MOST_BARS];
    for (size_t i = 0; i < MIN(result->count, MOST_BARS); i++)
        if (!isnan(comparison_score(result, i).value))
            bars[count++] = metric_bar(comparison_score(result, i), result->learners[i].name,
                                       i == result->best);
    svg_bars(out,
             (struct chart){"ranking", "Learners on the same folds",
                            "With 95% intervals; the best is orange", nullptr},
             bars, count,
             comparison_score(result, 0).rate ? (struct axis){.title = title, .kind = AXIS_PERCENT}
                                              : (struct axis){.title = title},
             NAN);
    write_table("learners", true, "Each learner", grid_of_learners(result, true), out);
    write_best(result, out);
    page_decisions(&result->learners[result->best].validation.evaluation, out);
}
