/* Drawing in SVG. A drawing carries its own title, styles and background, so it can stand alone. */
#pragma once

#include "report/lists.h"
#include "report/text/terminal.h"

/* Writes HTML or SVG. Only the format is markup: "%s" is escaped and cut at 1,000 bytes, so users'
 * text stays text. "%f" is a coordinate, "%g" a number to three digits, "%zu" a count, and "%%" a
 * per cent sign. */
void markup(struct buffer *out, const char *format, ...) PRINTF_LIKE(2);

enum { SVG_WIDTH = 520, SVG_WIDE = 1086, SVG_TOP = 58, SVG_EDGE = 14, SVG_LINE = 18 };

/* Starts a figure of a page, and the drawing in it. `name` is its id and the name to save it by. */
void svg_open(struct buffer *out, const char *name, double width, double height, const char *title,
              const char *subtitle);
/* Ends both. With more than one of `frames`, adds a slider that shows one group of class "frame"
 * at a time. `note` may be NULL. */
void svg_close(struct buffer *out, size_t frames, const char *note);

/* About how wide `text` is drawn; rather more than less. */
double svg_text_width(const char *text);
/* Text that is turned by `angle` degrees, and loses its middle if it is wider than `room`. */
void svg_label(struct buffer *out, double x, double y, const char *anchor, double angle,
               double room, const char *text);

/* Colours repeat after ten, and with the shapes of the marks after forty. */
const char *svg_colour(size_t index);
void svg_mark(struct buffer *out, double x, double y, double size, size_t index);
/* The height of a legend for these names; 0 if they are too many to tell apart. */
double svg_legend_height(const json_t *names, double width);
void svg_legend(struct buffer *out, const json_t *names, double top, double width);

/* Maps the values from `low` to `high` onto the coordinates from `from` to `to`. */
struct axis {
    double low, high, from, to;
    const char *title;
    enum { AXIS_NUMBERS, AXIS_WHOLE, AXIS_PERCENT } kind;
};

double axis_place(const struct axis *axis, double value);
/* Widens the range to hold `value`, unless it is NaN. */
void axis_include(struct axis *axis, double value);
/* Widens the range to whole ticks. */
void axis_round(struct axis *axis);
/* Ticks and title below `bottom`, and grid lines up to `top`. They take AXIS_DEPTH. */
void axis_draw_across(struct buffer *out, const struct axis *axis, double top, double bottom);
/* Places both axes in a drawing of this width, down to `bottom`, and draws them. */
void axes_draw(struct buffer *out, struct axis *x, struct axis *y, double width, double bottom);
enum { AXIS_DEPTH = 46 };

/* ---- Whole charts ---- */

struct chart {
    const char *name, *title, *subtitle, *note;
};

struct bar {
    char label[256];
    double value, low, high; /* the ends of a whisker, or NaN */
    size_t colour;
};

/* A row each: a bar from 0 or, on an axis of per cent, a dot. `baseline` may be NaN. */
void svg_bars(struct buffer *out, struct chart chart, const struct bar *bars, size_t count,
              struct axis axis, double baseline);

/* `cells` is a list of rows. Counts are shaded by their share of the row, and other numbers by
 * their size and sign. */
void svg_heat(struct buffer *out, struct chart chart, const json_t *row_names,
              const json_t *column_names, const json_t *cells, bool counts);
