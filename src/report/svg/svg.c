/* Markup, text, marks and legends. */
#include "report/svg/svg.h"

#include "base/number.h"
#include "base/unicode.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { MOST_TEXT = 1024, MOST_IN_LEGEND = 40, MARK_ROOM = 30 };

static void write_escaped(struct buffer *out, const char *text) {
    char shown[MOST_TEXT];
    unicode_printable(shown, sizeof shown, text);
    for (struct span rest = span_of(shown); rest.size;) {
        const char *here = rest.start;
        int32_t code = unicode_take(&rest);
        if (code == 0xfffe || code == 0xffff) /* XML has no way to write these two. */
            buffer_text(out, "&#xfffd;");
        else if (code < 0x80 && strchr("&<>\"'", code))
            buffer_print(out, "&#%d;", code);
        else
            buffer_add(out, here, (size_t)(rest.start - here));
    }
}

void markup(struct buffer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (const char *next = format; *next; next++) {
        const bool directive = *next == '%';
        next += directive;
        if (!directive || *next == '%') {
            buffer_add(out, next, 1);
        } else if (*next == 's') {
            write_escaped(out, va_arg(arguments, const char *));
        } else if (*next == 'z') {
            buffer_print(out, "%zu", va_arg(arguments, size_t));
            next++;
        } else {
            double value = va_arg(arguments, double);
            double tenths = round(10 * fmax(-1e5, fmin(value, 1e5)));
            buffer_text(out, *next == 'f' ? number_format(tenths / 10).text
                                          : number_format_rounded(value, 3).text);
        }
    }
    va_end(arguments);
}

struct caption caption(const char *format, ...) {
    struct caption result;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct caption caption_of(struct span text) {
    return caption("%.*s", (int)text.size, text.start);
}

static double character_width(struct span character) {
    char text[8] = {};
    memcpy(text, character.start, character.size);
    if (character.size > 1)
        return 8.5 * (double)unicode_width(text);
    if (strchr(" .,:;'!|()-/fijlrtI", text[0]))
        return 4.2;
    return strchr("mwMW@%", text[0]) ? 11.8 : text[0] >= 'A' && text[0] <= 'Z' ? 8.8 : 7.3;
}

/* How many bytes of `text` fit in `room`. Their width is added to `*width`. */
static size_t bytes_within(const char *text, double room, double *width) {
    struct span rest = span_of(text);
    while (rest.size) {
        const char *here = rest.start;
        unicode_take(&rest);
        double more = character_width((struct span){here, (size_t)(rest.start - here)});
        room -= more;
        if (room < 0)
            return (size_t)(here - text);
        *width += more;
    }
    return (size_t)(rest.start - text);
}

double svg_text_width(const char *text) {
    double width = 0;
    bytes_within(text, INFINITY, &width);
    return width;
}

/* Long names often differ at one end only, so both ends stay. */
void svg_label(struct buffer *out, double x, double y, const char *anchor, double angle,
               double room, const char *text) {
    enum { ELLIPSIS_WIDTH = 12, WIDEST_CHARACTER = 17 };
    if (angle == 0)
        markup(out, "<text x=\"%f\" y=\"%f\"", x, y);
    else
        markup(out, "<text transform=\"translate(%f %f) rotate(%f)\"", x, y, angle);
    markup(out, " text-anchor=\"%s\">", anchor);
    double whole = svg_text_width(text), used = 0;
    if (whole <= room + 1) {
        markup(out, "%s</text>\n", text);
        return;
    }
    char head[MOST_TEXT];
    size_t size = bytes_within(text, (room - ELLIPSIS_WIDTH) / 2, &used);
    (void)snprintf(head, sizeof head, "%.*s", (int)size, text);
    size_t tail = bytes_within(text, whole - (room - ELLIPSIS_WIDTH - used) + 8, &used);
    markup(out, "<title>%s</title>%s&#8230;%s</text>\n", text, head, text + tail);
}

void svg_open(struct buffer *out, const char *name, double width, double height, const char *title,
              const char *subtitle) {
    markup(out,
           "<figure id=\"%s\" class=\"%s\">\n"
           "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%f\" height=\"%f\" "
           "viewBox=\"0 0 %f %f\" role=\"img\" aria-label=\"%s\" "
           "font-family=\"Helvetica,Arial,sans-serif\" font-size=\"12\" fill=\"#1f2933\">\n"
           "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
           "<text x=\"%f\" y=\"24\" font-size=\"15\" font-weight=\"bold\">%s</text>\n"
           "<g fill=\"#52606d\">",
           name, width > SVG_WIDTH ? "wide" : "narrow", width, height, width, height, title,
           (double)SVG_EDGE, title);
    svg_label(out, SVG_EDGE, 42, "start", 0, width - SVG_EDGE, subtitle);
    markup(out, "</g>\n");
}

void svg_close(struct buffer *out, size_t frames, const char *note) {
    markup(out, "</svg>\n");
    if (frames > 1)
        markup(out,
               "<label>Epoch <input type=\"range\" min=\"0\" max=\"%zu\" value=\"%zu\" "
               "autocomplete=\"off\"></label>\n",
               frames - 1, frames - 1);
    markup(out, "<figcaption><span>%s</span><button>Save SVG</button></figcaption>\n</figure>\n",
           note ? note : "");
}

/* The first six are Okabe and Ito's, which colour-blind readers can tell apart. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
                                      "#56b4e9", "#6a3d9a", "#8c564b", "#9aa300", "#444444"};

const char *svg_colour(size_t index) {
    return colours[index % COUNT_OF(colours)];
}

void svg_mark(struct buffer *out, double x, double y, double size, size_t index) {
    const double far = 1.3 * size, near = 0.9 * size;
    switch ((index % COUNT_OF(colours) + index / COUNT_OF(colours)) % 4) {
    case 0:
        markup(out, "<circle cx=\"%f\" cy=\"%f\" r=\"%f\"", x, y, size);
        break;
    case 1:
        markup(out, "<path d=\"M%f %fl%f %fH%fz\"", x, y - far, far, far + near, x - far);
        break;
    case 2:
        markup(out, "<path d=\"M%f %fH%fV%fH%fz\"", x - near, y - near, x + near, y + near,
               x - near);
        break;
    default:
        markup(out, "<path d=\"M%f %fL%f %f %f %f %f %fz\"", x, y - far, x + far, y, x, y + far,
               x - far, y);
    }
    markup(out, " fill=\"%s\"/>\n", svg_colour(index));
}

static double legend_column_width(struct names names, double width) {
    double widest = 0, room = width - 2 * SVG_EDGE;
    for (size_t i = 0; i < names.count; i++)
        widest = fmax(widest, svg_text_width(names.of[i]));
    return fmin(widest + MARK_ROOM, names.count > 4 ? room / 2 : room);
}

static size_t legend_columns(struct names names, double width) {
    return (size_t)((width - 2 * SVG_EDGE) / legend_column_width(names, width));
}

double svg_legend_height(struct names names, double width) {
    size_t count = names.count;
    if (count < 2 || count > MOST_IN_LEGEND)
        return 0;
    return SVG_LINE * (double)divide_up(count, legend_columns(names, width)) + 6;
}

void svg_legend(struct buffer *out, struct names names, double top, double width) {
    if (svg_legend_height(names, width) == 0)
        return;
    const size_t columns = legend_columns(names, width);
    const double column_width = legend_column_width(names, width);
    for (size_t i = 0; i < names.count; i++) {
        size_t row = i / columns;
        double x = SVG_EDGE + column_width * (double)(i % columns);
        double y = top + SVG_LINE * ((double)row + 0.5);
        svg_mark(out, x + 6, y, 4.5, i);
        svg_label(out, x + 17, y + 4, "start", 0, column_width - MARK_ROOM, names.of[i]);
    }
}
