#include "report/svg/charts.h"

#include "base/number.h"
#include "base/unicode.h"

#include <math.h>
#include <stdio.h>

enum { BAR_ROW = 22, MOST_LABEL_WIDTH = 230 };

static struct short_text value_text(const struct axis *axis, double value) {
    if (axis->kind == AXIS_PERCENT || isnan(value))
        return percent(value);
    if (axis->kind == AXIS_WHOLE)
        return grouped_digits((size_t)value);
    struct short_text result;
    (void)snprintf(result.text, sizeof result.text, "%s", number_format_rounded(value, 3).text);
    return result;
}

struct bar bar_of(const char *label, double value, size_t colour) {
    struct bar bar = {"", value, NAN, NAN, colour};
    unicode_printable(bar.label, sizeof bar.label, label);
    return bar;
}

static void draw_bar(struct buffer *out, const struct bar *bar, const struct axis *axis, double y) {
    const double x = axis_place(axis, bar->value), zero = axis_place(axis, 0);
    const bool dot = axis->kind == AXIS_PERCENT;
    if (isnan(bar->value))
        return;
    if (!dot)
        markup(out, "<rect x=\"%f\" y=\"%f\" width=\"%f\" height=\"14\" fill=\"%s\"/>",
               fmin(x, zero), y - 7, fabs(x - zero), svg_colour(bar->colour));
    if (bar->low <= bar->high)
        markup(out, "<path d=\"M%f %fv8m0 -4H%fm0 -4v8\" fill=\"none\" stroke=\"#1f2933\"/>",
               axis_place(axis, bar->low), y - 4, axis_place(axis, bar->high));
    if (dot)
        markup(out, "<circle cx=\"%f\" cy=\"%f\" r=\"4.5\" fill=\"%s\"/>", x, y,
               svg_colour(bar->colour));
}

void svg_bars(struct buffer *out, struct chart chart, const struct bar *bars, size_t count,
              struct axis axis, double baseline) {
    const double bottom = SVG_TOP + BAR_ROW * (double)count;
    double label_width = 0, value_width = 0;
    axis.low = axis.high = axis.kind == AXIS_PERCENT ? 1 : 0;
    axis_include(&axis, baseline);
    for (size_t i = 0; i < count; i++) {
        label_width = fmax(label_width, svg_text_width(bars[i].label));
        value_width = fmax(value_width, svg_text_width(value_text(&axis, bars[i].value).text));
        axis_include(&axis, bars[i].value);
        axis_include(&axis, bars[i].low);
        axis_include(&axis, bars[i].high);
    }
    axis_round(&axis);
    label_width = fmin(label_width, MOST_LABEL_WIDTH);
    axis.from = SVG_EDGE + label_width + 12;
    axis.to = SVG_WIDTH - SVG_EDGE - value_width - 12;
    svg_open(out, chart.name, SVG_WIDTH, bottom + AXIS_DEPTH, chart.title, chart.subtitle);
    axis_draw_across(out, &axis, SVG_TOP, bottom);
    if (!isnan(baseline))
        markup(out, "<path d=\"M%f %fV%f\" stroke=\"#52606d\" stroke-dasharray=\"4 3\"/>\n",
               axis_place(&axis, baseline), (double)SVG_TOP, bottom);
    for (size_t i = 0; i < count; i++) {
        double y = SVG_TOP + BAR_ROW * ((double)i + 0.5);
        markup(out, "<g class=\"row\">");
        svg_label(out, axis.from - 12, y + 4, "end", 0, label_width, bars[i].label);
        draw_bar(out, &bars[i], &axis, y);
        svg_label(out, SVG_WIDTH - SVG_EDGE, y + 4, "end", 0, INFINITY,
                  value_text(&axis, bars[i].value).text);
        markup(out, "</g>\n");
    }
    svg_close(out, 0, chart.note);
}

struct heat {
    const double *cells;
    size_t columns;
    struct axis values; /* `high` is the largest size of a cell */
    double left, top, cell_width, cell_height;
};

static double widest_name(struct names names) {
    double widest = 0;
    for (size_t i = 0; i < names.count; i++)
        widest = fmax(widest, svg_text_width(names.of[i]));
    return fmin(widest, MOST_LABEL_WIDTH);
}

static void draw_heat_row(struct buffer *out, const struct heat *heat, size_t row) {
    const double *cells = heat->cells + row * heat->columns;
    const bool counts = heat->values.kind == AXIS_WHOLE;
    const double y = heat->top + heat->cell_height * (double)row;
    double whole = counts ? 0 : heat->values.high;
    /* Every cell is rounded alike, to about two digits of the largest. */
    const double unit = whole > 0 ? pow(10, floor(log10(whole)) - 1) : 1;
    for (size_t j = 0; counts && j < heat->columns; j++)
        whole += cells[j];
    for (size_t j = 0; j < heat->columns; j++) {
        const double value = cells[j], x = heat->left + heat->cell_width * (double)j;
        if (value == 0 && counts && heat->columns > 6)
            continue;
        /* The root keeps a few mistakes visible beside many right answers. */
        double shade = value == 0 ? 0 : counts ? sqrt(value / whole) : fabs(value) / whole;
        struct short_text text = value_text(&heat->values, round(value / unit) * unit);
        markup(out,
               "<rect x=\"%f\" y=\"%f\" width=\"%f\" height=\"%f\" fill=\"%s\" "
               "fill-opacity=\"%g\"><title>%s</title></rect>",
               x, y, heat->cell_width, heat->cell_height, svg_colour(counts ? j != row : value > 0),
               shade, value_text(&heat->values, value).text);
        if (svg_text_width(text.text) <= heat->cell_width + 2)
            markup(out, "<text x=\"%f\" y=\"%f\" fill=\"%s\">%s</text>\n", x + heat->cell_width / 2,
                   y + heat->cell_height / 2 + 4, shade > 0.75 ? "#fff" : "#000", text.text);
    }
}

void svg_heat(struct buffer *out, struct chart chart, struct names row_names,
              struct names column_names, const double *cells, bool counts) {
    const double rows = (double)row_names.count, columns = (double)column_names.count;
    const double row_room = widest_name(row_names), column_room = widest_name(column_names);
    struct heat heat = {cells,
                        column_names.count,
                        {.kind = counts ? AXIS_WHOLE : AXIS_NUMBERS},
                        .left = SVG_EDGE + row_room + 8};
    for (size_t i = 0; i < row_names.count * column_names.count; i++)
        axis_include(&heat.values, fabs(cells[i]));
    const double needed =
        counts ? svg_text_width(value_text(&heat.values, heat.values.high).text) : 30;
    const double spare = SVG_WIDTH - SVG_EDGE - heat.left;
    const double width = fmax(needed + 4, 24) * columns <= spare ? SVG_WIDTH : SVG_WIDE;
    heat.cell_width = fmin((width - SVG_EDGE - heat.left) / columns, 150);
    heat.cell_height = counts ? fmax(BAR_ROW, fmin(220 / rows, 80)) : BAR_ROW;
    const bool upright = column_room > heat.cell_width - 4 && columns > 2;
    heat.top = SVG_TOP + (upright ? column_room : 12) + 8;
    svg_open(out, chart.name, width, heat.top + rows * heat.cell_height + SVG_EDGE, chart.title,
             chart.subtitle);
    for (size_t j = 0; j < column_names.count; j++)
        svg_label(out, heat.left + heat.cell_width * ((double)j + 0.5) + (upright ? 4 : 0),
                  heat.top - 7, upright ? "start" : "middle", upright ? -90 : 0,
                  upright ? column_room : heat.cell_width - 4, column_names.of[j]);
    for (size_t i = 0; i < row_names.count; i++) {
        double y = heat.top + heat.cell_height * (double)i;
        svg_label(out, heat.left - 8, y + heat.cell_height / 2 + 4, "end", 0, row_room,
                  row_names.of[i]);
        markup(out, "<g class=\"cells\" text-anchor=\"middle\" font-size=\"%f\">\n",
               heat.cell_width < 60 ? 11.0 : 14.0);
        draw_heat_row(out, &heat, i);
        markup(out, "</g><path d=\"M%f %fh%fv%fH%fz\" fill=\"none\" stroke=\"#e4e7eb\"/>\n",
               heat.left, y, columns * heat.cell_width, heat.cell_height, heat.left);
    }
    svg_close(out, 0, chart.note);
}
