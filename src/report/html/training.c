#include "report/html/training.h"

#include "report/html/boundary.h"
#include "report/html/evaluation.h"
#include "report/html/weights.h"
#include "report/svg/charts.h"

#include <math.h>

enum { MOST_STRETCHES = 300, MOST_DOTS = 40, CURVES_BOTTOM = 290 };

/* Numbers of each epoch, drawn together. */
struct curves {
    const struct training_log *log;
    double (*value)(const struct training_log *log, const struct epoch_record *epoch, size_t curve);
    struct names names;
};

static double error_rate(const struct training_log *log, const struct epoch_record *epoch,
                         size_t curve) {
    return curve ? (double)epoch->validation_errors / (double)log->held_out_rows
                 : (double)epoch->errors / (double)log->training_rows;
}

static double loss(const struct training_log *log, const struct epoch_record *epoch, size_t curve) {
    return isfinite(epoch->loss) ? epoch->loss : NAN;
}

/* The bias follows the weights. */
static double weight(const struct training_log *log, const struct epoch_record *epoch,
                     size_t curve) {
    return curve < epoch->raw.count ? epoch->raw.weights[curve] : epoch->raw.bias[0];
}

static double value_of(const struct curves *curves, size_t curve, size_t index) {
    return curves->value(curves->log,
                         (const struct epoch_record *)curves->log->history.bytes + index, curve);
}

/* A long run is drawn by the lowest and highest epoch of each stretch, so its swings still show. */
static void draw_curve(struct buffer *out, const struct curves *curves, size_t which,
                       const struct axis *x, const struct axis *y) {
    const struct epoch_record *epochs = (const struct epoch_record *)curves->log->history.bytes;
    const size_t count = curves->log->history.size / sizeof *epochs;
    const size_t stretch = divide_up(count, MOST_STRETCHES);
    markup(out,
           "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"%f\" "
           "stroke-linejoin=\"round\" points=\"",
           svg_colour(which), stretch > 1 ? 1 : 1.8);
    for (size_t first = 0; first < count; first += stretch) {
        size_t lowest = first, highest = first, end = MIN(first + stretch, count);
        for (size_t i = first; i < end; i++) {
            double value = value_of(curves, which, i);
            lowest = value < value_of(curves, which, lowest) ? i : lowest;
            highest = value > value_of(curves, which, highest) ? i : highest;
        }
        for (size_t i = first; i < end; i++)
            if ((i == lowest || i == highest || i + 1 == count) &&
                !isnan(value_of(curves, which, i)))
                markup(out, "%f,%f ", axis_place(x, (double)epochs[i].epoch),
                       axis_place(y, value_of(curves, which, i)));
    }
    markup(out, "\"/>\n");
    for (size_t i = 0; count <= MOST_DOTS && i < count; i++)
        svg_mark(out, axis_place(x, (double)epochs[i].epoch),
                 axis_place(y, value_of(curves, which, i)), 2.8, which);
}

static void draw_curves(struct buffer *out, struct chart chart, const struct curves *curves,
                        struct axis y) {
    const struct epoch_record *epochs = (const struct epoch_record *)curves->log->history.bytes;
    const size_t count = curves->log->history.size / sizeof *epochs;
    struct axis x = {.low = (double)epochs[0].epoch - 1,
                     .high = (double)epochs[count - 1].epoch,
                     .title = "epoch",
                     .kind = AXIS_WHOLE};
    for (size_t i = 0; i < count * curves->names.count; i++)
        axis_include(&y, value_of(curves, i / count, i % count));
    axis_round(&y);
    svg_open(out, chart.name, SVG_WIDTH,
             CURVES_BOTTOM + AXIS_DEPTH + svg_legend_height(curves->names, SVG_WIDTH), chart.title,
             chart.subtitle);
    axes_draw(out, &x, &y, SVG_WIDTH, CURVES_BOTTOM);
    for (size_t i = 0; i < curves->names.count; i++)
        draw_curve(out, curves, i, &x, &y);
    svg_legend(out, curves->names, CURVES_BOTTOM + AXIS_DEPTH, SVG_WIDTH);
    svg_close(out, 0, chart.note);
}

static const char *kept_weights(const struct training_result *result) {
    if (result->log.validated || outline_has(&result->outline, "keep", "best"))
        return "With the best weights so far";
    if (outline_has(&result->outline, "keep", "voted"))
        return "With the votes so far";
    return outline_has(&result->outline, "keep", "average")
               ? "With the average of the weights so far"
               : "With the weights at the end of each epoch";
}

static void draw_history(const struct training_result *result, struct buffer *out) {
    const struct training_log *log = &result->log;
    const char *kept = kept_weights(result),
               *names[MOST_NAMES + 1] = {"training rows", "held-out rows"};
    draw_curves(out, (struct chart){"errors", "Learning curve", kept, nullptr},
                &(struct curves){log, error_rate, {1 + log->validated, names}},
                (struct axis){.title = "rows wrong", .kind = AXIS_PERCENT});
    draw_curves(out, (struct chart){"loss", "Loss", kept, nullptr},
                &(struct curves){log, loss, {1, (const char *[]){"loss"}}},
                (struct axis){.title = "mean loss of a training row"});
    const struct names features =
        result->fit ? result->fit->plots->table.features : (struct names){};
    if (((const struct epoch_record *)log->history.bytes)->raw.outputs != 1 || !features.count)
        return;
    memcpy(names, features.of, features.count * sizeof *names);
    names[features.count] = "(bias)";
    draw_curves(out, (struct chart){"steps", "Weights by epoch", kept, nullptr},
                &(struct curves){log, weight, {features.count + 1, names}},
                (struct axis){.title = "weight per unit of the input"});
}

void page_training(const percep_report *report, struct buffer *out) {
    const struct training_result *result = &report->training;
    const struct evaluation *fit = result->fit;
    page_boundary(fit, &result->log, out);
    if (result->log.history.size)
        draw_history(result, out);
    if (!fit)
        return;
    page_weights(fit->plots, out);
    markup(out,
           "<h2>On %s rows of the training data</h2>\n<p>A model does better on the rows that it "
           "learned from than on new ones. <code>percep cv</code> and <code>percep eval</code> "
           "give a fair figure.</p>\n",
           grouped_digits(fit->rows).text);
    page_decisions(fit, out);
}
