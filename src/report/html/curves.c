#include "report/html/curves.h"

#include <math.h>

#include "report/svg/axes.h"
#include "report/svg/svg.h"
#include "report/text/terminal.h"

enum { BOTTOM = 400 };

struct plot {
    struct axis x, y;
    struct buffer *out;
};

static struct plot open_plot(const char *name, const char *title, struct caption subtitle,
                             struct plot plot) {
    svg_open(plot.out, name, SVG_WIDTH, BOTTOM + AXIS_DEPTH, title, subtitle.text);
    axes_draw(plot.out, &plot.x, &plot.y, SVG_WIDTH, BOTTOM);
    return plot;
}

static struct axis shares(const char *title, double high) {
    return (struct axis){.high = high, .title = title, .kind = AXIS_PERCENT};
}

static void draw_guide(const struct plot *plot, double x0, double y0, double x1, double y1) {
    markup(plot->out, "<path d=\"M%f %fL%f %f\" stroke=\"#9aa5b1\" stroke-dasharray=\"4 3\"/>\n",
           axis_place(&plot->x, x0), axis_place(&plot->y, y0), axis_place(&plot->x, x1),
           axis_place(&plot->y, y1));
}

/* Ends where it leaves the bottom of the plot. */
static void draw_line(const struct plot *plot, const struct curve *curve, size_t column,
                      size_t colour) {
    markup(plot->out, "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"2\" points=\"",
           svg_colour(colour));
    for (size_t i = 0; i < curve->count && curve_point(curve, i)[column] >= plot->y.low; i++)
        markup(plot->out, "%f,%f ", axis_place(&plot->x, curve_point(curve, i)[0]),
               axis_place(&plot->y, curve_point(curve, i)[column]));
    markup(plot->out, "\"/>\n");
}

static void draw_dot(const struct plot *plot, double x, double y, size_t colour) {
    markup(plot->out, "<circle cx=\"%f\" cy=\"%f\" r=\"5\" fill=\"%s\"/>\n",
           axis_place(&plot->x, x), axis_place(&plot->y, y), svg_colour(colour));
}

static double value_of(const struct evaluation *result, const char *name) {
    return metric_named(result->metrics, name).value;
}

static void draw_roc(const struct evaluation *result, struct buffer *out) {
    const struct plot plot =
        open_plot("roc", "ROC curve",
                  caption("AUC %s; positive is %s", percent(value_of(result, "auc")).text,
                          result->classes.of[result->positive]),
                  (struct plot){shares("false positive rate (1 - specificity)", 1),
                                shares("sensitivity", 1), out});
    const double sensitivity = value_of(result, "sensitivity"),
                 specificity = value_of(result, "specificity");
    draw_guide(&plot, 0, 0, 1, 1);
    draw_line(&plot, &result->curves.roc, 1, 0);
    draw_dot(&plot, 1 - specificity, sensitivity, 1);
    svg_label(out, plot.x.to - 8, plot.y.from - 10, "end", 0, INFINITY,
              caption("The dot: sensitivity %s, specificity %s", percent(sensitivity).text,
                      percent(specificity).text)
                  .text);
    svg_close(out, 0, "The dot marks the threshold in use. The dashed line is chance.");
}

static void draw_precision_recall(const struct evaluation *result, struct buffer *out) {
    const struct plot plot = open_plot(
        "precision_recall", "Precision-recall curve",
        caption("Average precision %s", percent(value_of(result, "average_precision")).text),
        (struct plot){shares("recall (sensitivity)", 1), shares("precision", 1), out});
    draw_guide(&plot, 0, result->curves.prevalence, 1, result->curves.prevalence);
    draw_line(&plot, &result->curves.precision_recall, 1, 0);
    svg_close(out, 0, "The dashed line is chance: the share of positive rows.");
}

static void draw_calibration(const struct evaluation *result, struct buffer *out) {
    const struct curve *curve = &result->curves.calibration;
    double top = 0;
    for (size_t i = 0; i < curve->count; i++)
        top = fmax(top, fmax(curve_point(curve, i)[0], curve_point(curve, i)[3]));
    top = fmin(ceil(20 * top) / 20, 1);
    const struct plot plot =
        open_plot("calibration", "Calibration curve",
                  caption("Slope %s, intercept %s; the ideal is 1 and 0",
                          significant(value_of(result, "calibration_slope"), 3).text,
                          significant(value_of(result, "calibration_intercept"), 2).text),
                  (struct plot){shares("predicted risk", top), shares("observed", top), out});
    draw_guide(&plot, 0, 0, top, top);
    for (const double *point = curve->points; point < curve_point(curve, curve->count);
         point += curve->width) {
        markup(out, "<path d=\"M%f %fV%f\" stroke=\"%s\"/>\n", axis_place(&plot.x, point[0]),
               axis_place(&plot.y, point[2]), axis_place(&plot.y, point[3]), svg_colour(0));
        draw_dot(&plot, point[0], point[1], 0);
    }
    svg_close(out, 0, "Rows in bands of risk, with 95% intervals. The dashed line is perfect.");
}

static void draw_decisions(const struct evaluation *result, struct buffer *out) {
    const struct curve *curve = &result->curves.decision;
    const double prevalence = result->curves.prevalence,
                 reach = curve_point(curve, curve->count - 1)[0] + curve->points[0];
    const struct plot plot = open_plot(
        "decision", "Decision curve",
        caption("Blue: act on the model's risk. Orange: act on everyone"),
        (struct plot){shares("threshold of risk", reach),
                      {.low = -prevalence / 4, .high = prevalence, .title = "net benefit"},
                      out});
    draw_guide(&plot, 0, 0, reach, 0);
    draw_line(&plot, curve, 2, 1);
    draw_line(&plot, curve, 1, 0);
    svg_close(
        out, 0,
        "The dashed line is acting on no one. The highest line at a threshold is the best course.");
}

void page_curves(const struct evaluation *result, struct buffer *out) {
    if (!result->curves.roc.count)
        return;
    draw_roc(result, out);
    draw_precision_recall(result, out);
    if (!result->curves.calibration.count)
        return;
    draw_calibration(result, out);
    draw_decisions(result, out);
}
