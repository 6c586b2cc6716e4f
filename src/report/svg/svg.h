/* Drawing in SVG. A drawing carries its own title, styles and background, so it can stand alone. */
#pragma once

#include "base/arena.h"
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
 * at a time. `note` may be null. */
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
double svg_legend_height(struct names names, double width);
void svg_legend(struct buffer *out, struct names names, double top, double width);

/* A line of text made for a chart. */
struct caption {
    char text[1024];
};

struct caption caption(const char *format, ...) PRINTF_LIKE(1);
struct caption caption_of(struct span text);
