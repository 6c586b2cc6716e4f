/* The page of `train`, and its curves over the epochs. */
#include "report/html/page.h"

#include <math.h>

enum { MOST_CURVES = 8, MOST_STRETCHES = 300, MOST_DOTS = 40, CURVES_BOTTOM = 290 };

/* One number of each epoch: that at `key`, or else weight number `weight`. */
struct curve {
    const char *key;
    size_t weight;
    double divisor;
};

struct curves {
    const json_t *history;
    json_t *names;
    struct curve of[MOST_CURVES];
    size_t count;
};

static void add_curve(struct curves *curves, const char *name, struct curve curve) {
    json_push(&curves->names, json_string(name));
    curves->of[curves->count++] = curve;
}

static double value_of(const json_t *history, struct curve curve, size_t index) {
    const json_t *epoch = json_array_get(history, index);
    if (!curve.key)
        return number_in(json_array_get(json_object_get(epoch, "weights"), 0), curve.weight);
    const json_t *value = json_object_get(epoch, curve.key);
    return json_is_array(value) ? number_in(value, 0)
                                : json_number_at(epoch, curve.key) / curve.divisor;
}

static double epoch_at(const json_t *history, size_t index) {
    return json_number_at(json_array_get(history, index), "epoch");
}

/* A long run is drawn by the lowest and highest epoch of each stretch, so its swings still show. */
static void draw_curve(struct buffer *out, const struct curves *curves, size_t which,
                       const struct axis *x, const struct axis *y) {
    const json_t *history = curves->history;
    const struct curve curve = curves->of[which];
    const size_t count = json_array_size(history), stretch = divide_up(count, MOST_STRETCHES);
    markup(out,
           "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"%f\" "
           "stroke-linejoin=\"round\" points=\"",
           svg_colour(which), stretch > 1 ? 1 : 1.8);
    for (size_t first = 0; first < count; first += stretch) {
        size_t lowest = first, highest = first, end = MIN(first + stretch, count);
        for (size_t i = first; i < end; i++) {
            double value = value_of(history, curve, i);
            lowest = value < value_of(history, curve, lowest) ? i : lowest;
            highest = value > value_of(history, curve, highest) ? i : highest;
        }
        for (size_t i = first; i < end; i++)
            if ((i == lowest || i == highest || i + 1 == count) &&
                !isnan(value_of(history, curve, i)))
                markup(out, "%f,%f ", axis_place(x, epoch_at(history, i)),
                       axis_place(y, value_of(history, curve, i)));
    }
    markup(out, "\"/>\n");
    for (size_t i = 0; count <= MOST_DOTS && i < count; i++)
        svg_mark(out, axis_place(x, epoch_at(history, i)),
                 axis_place(y, value_of(history, curve, i)), 2.8, which);
}

/* Releases the curves. */
static void draw_curves(struct buffer *out, struct chart chart, struct curves *curves,
                        struct axis y) {
    const size_t count = json_array_size(curves->history);
    struct axis x = {.low = epoch_at(curves->history, 0) - 1,
                     .high = epoch_at(curves->history, count - 1),
                     .title = "epoch",
                     .kind = AXIS_WHOLE};
    for (size_t i = 0; i < count * curves->count; i++)
        axis_include(&y, value_of(curves->history, curves->of[i / count], i % count));
    axis_round(&y);
    svg_open(out, chart.name, SVG_WIDTH,
             CURVES_BOTTOM + AXIS_DEPTH + svg_legend_height(curves->names, SVG_WIDTH), chart.title,
             chart.subtitle);
    axes_draw(out, &x, &y, SVG_WIDTH, CURVES_BOTTOM);
    for (size_t i = 0; i < curves->count; i++)
        draw_curve(out, curves, i, &x, &y);
    svg_legend(out, curves->names, CURVES_BOTTOM + AXIS_DEPTH, SVG_WIDTH);
    svg_close(out, 0, chart.note);
    out->failed |= !curves->names;
    json_decref(curves->names);
}

static const char *kept_weights(const json_t *root) {
    const json_t *settings = json_object_get(root, "settings");
    const char *keep = json_text_at(settings, "keep");
    if (json_object_get(root, "validation_errors") || strcmp(keep, "best") == 0)
        return "With the best weights so far";
    return strcmp(keep, "average") == 0 ? "With the average of the weights so far"
                                        : "With the weights at the end of each epoch";
}

static void draw_errors(const json_t *root, const json_t *history, struct buffer *out) {
    const double rows = json_number_at(root, "training_rows");
    struct curves curves = {.history = history, .names = json_array()};
    add_curve(&curves, "training rows", (struct curve){"errors", 0, rows});
    if (json_object_get(root, "validation_errors"))
        add_curve(&curves, "held-out rows",
                  (struct curve){"validation_errors", 0, json_number_at(root, "rows") - rows});
    draw_curves(out, (struct chart){"errors", "Learning curve", kept_weights(root), NULL}, &curves,
                (struct axis){.title = "rows wrong", .kind = AXIS_PERCENT});
}

static void draw_loss(const json_t *root, const json_t *history, struct buffer *out) {
    struct curves curves = {.history = history, .names = json_array()};
    add_curve(&curves, "loss", (struct curve){"loss", 0, 1});
    draw_curves(out, (struct chart){"loss", "Loss", kept_weights(root), NULL}, &curves,
                (struct axis){.title = "mean loss of a training row"});
}

static void draw_weight_paths(const json_t *root, const json_t *history, struct buffer *out) {
    const json_t *weights = json_object_get(json_array_get(history, 0), "weights");
    const json_t *names =
        json_object_get(json_object_get(json_object_get(root, "fit"), "plots"), "names");
    if (json_array_size(weights) != 1 || !json_array_size(names))
        return;
    struct curves curves = {.history = history, .names = json_array()};
    for (size_t i = 0; i < MIN(json_array_size(names), MOST_CURVES - 1); i++)
        add_curve(&curves, text_in(names, i), (struct curve){NULL, i, 1});
    add_curve(&curves, "(bias)", (struct curve){"bias", 0, 1});
    draw_curves(out, (struct chart){"steps", "Weights by epoch", kept_weights(root), NULL}, &curves,
                (struct axis){.title = "weight per unit of the input"});
}

void page_training(const json_t *root, struct buffer *out) {
    const json_t *history = json_object_get(root, "history"), *fit = json_object_get(root, "fit");
    page_boundary(fit, history, out);
    if (json_array_size(history)) {
        draw_errors(root, history, out);
        draw_loss(root, history, out);
        draw_weight_paths(root, history, out);
    }
    if (!fit)
        return;
    page_weights(fit, out);
    markup(out,
           "<h2>On %s rows of the training data</h2>\n<p>A model does better on the rows that it "
           "learned from than on new ones. <code>percep cv</code> and <code>percep eval</code> "
           "give a fair figure.</p>\n",
           grouped_digits(json_count_at(fit, "rows")).text);
    page_decisions(fit, out);
}
