#include "report/svg/axes.h"

#include "base/number.h"

#include <math.h>
#include <stdio.h>

enum { MOST_TICKS = 12 };

struct ticks {
    size_t count;
    double values[MOST_TICKS], widest;
    struct short_text labels[MOST_TICKS];
};

double axis_place(const struct axis *axis, double value) {
    return axis->from + (value - axis->low) / (axis->high - axis->low) * (axis->to - axis->from);
}

void axis_include(struct axis *axis, double value) {
    axis->low = fmin(axis->low, value);
    axis->high = fmax(axis->high, value);
}

/* 1, 2 or 5 times a power of ten, which cuts the range into at most `parts`. */
static double tick_step(const struct axis *axis, double parts) {
    double least = (axis->high - axis->low) / parts, power = pow(10, floor(log10(least)));
    double step = power * (least <= power       ? 1
                           : least <= 2 * power ? 2
                           : least <= 5 * power ? 5
                                                : 10);
    return axis->kind == AXIS_WHOLE ? fmax(step, 1) : step;
}

void axis_round(struct axis *axis) {
    if (!(axis->high > axis->low)) {
        axis->low = fmin(axis->low, 0);
        axis->high = fmax(axis->high, 1);
    }
    double step = tick_step(axis, 7);
    axis->low = step * floor(axis->low / step + 1e-9);
    axis->high = step * ceil(axis->high / step - 1e-9);
}

static struct ticks ticks_of(const struct axis *axis, double parts) {
    const bool share = axis->kind == AXIS_PERCENT;
    const double step = tick_step(axis, parts), first = ceil(axis->low / step - 1e-9);
    struct ticks ticks = {};
    for (; ticks.count < MOST_TICKS; ticks.count++) {
        double value = (first + (double)ticks.count) * step;
        if (!(value <= axis->high + 1e-9 * step))
            break;
        char *label = ticks.labels[ticks.count].text;
        (void)snprintf(label, sizeof ticks.labels->text, "%s%s",
                       number_format_rounded(share ? 100 * value : value, 12).text,
                       share ? "%" : "");
        ticks.values[ticks.count] = value;
        ticks.widest = fmax(ticks.widest, svg_text_width(label));
    }
    return ticks;
}

static void grid_line(struct buffer *out, double x, double y, double to_x, double to_y) {
    markup(out, "<path d=\"M%f %fL%f %f\" stroke=\"#e4e7eb\"/>", x, y, to_x, to_y);
}

void axis_draw_across(struct buffer *out, const struct axis *axis, double top, double bottom) {
    const double length = axis->to - axis->from;
    struct ticks ticks = ticks_of(axis, 8);
    if ((ticks.widest + 8) * (double)(ticks.count - 1) > length)
        ticks = ticks_of(axis, fmax(2, length / (ticks.widest + 8)));
    markup(out, "<g class=\"across\" fill=\"#52606d\">\n");
    for (size_t i = 0; i < ticks.count; i++) {
        double x = axis_place(axis, ticks.values[i]);
        bool overhangs = x + svg_text_width(ticks.labels[i].text) / 2 > axis->to + 2 * SVG_EDGE - 4;
        grid_line(out, x, top, x, bottom);
        if (!overhangs)
            svg_label(out, x, bottom + 18, "middle", 0, INFINITY, ticks.labels[i].text);
    }
    markup(out, "</g>\n");
    svg_label(out, axis->from + length / 2, bottom + 36, "middle", 0, length + 3 * SVG_EDGE,
              axis->title);
}

void axes_draw(struct buffer *out, struct axis *x, struct axis *y, double width, double bottom) {
    const struct ticks ticks = ticks_of(y, 8);
    x->from = round(SVG_EDGE + SVG_LINE + ticks.widest + 8);
    x->to = width - 2 * SVG_EDGE;
    y->from = bottom;
    y->to = SVG_TOP;
    markup(out, "<g class=\"upward\" fill=\"#52606d\">\n");
    for (size_t i = 0; i < ticks.count; i++) {
        double height = axis_place(y, ticks.values[i]);
        grid_line(out, x->from, height, x->to, height);
        svg_label(out, x->from - 6, height + 4, "end", 0, INFINITY, ticks.labels[i].text);
    }
    markup(out, "</g>\n");
    svg_label(out, SVG_EDGE + 9, (bottom + SVG_TOP) / 2, "middle", -90, bottom - SVG_TOP, y->title);
    axis_draw_across(out, x, SVG_TOP, bottom);
    markup(out, "<path d=\"M%f %fV%fH%f\" fill=\"none\" stroke=\"#7b8794\"/>\n", x->from, y->to,
           bottom, x->to);
}
