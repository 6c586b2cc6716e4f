/* Charts whose rows have names: bars, and shaded tables. */
#pragma once

#include "report/svg/axes.h"

struct chart {
    const char *name, *title, *subtitle, *note;
};

enum { MOST_BARS = 20 };

struct bar {
    char label[256];
    double value, low, high; /* the ends of a whisker, or NaN */
    size_t colour;
};

/* A bar with no whisker. The label is cut to fit. */
struct bar bar_of(const char *label, double value, size_t colour);
/* A row each: a bar from 0 or, on an axis of per cent, a dot. `baseline` may be NaN. */
void svg_bars(struct buffer *out, struct chart chart, const struct bar *bars, size_t count,
              struct axis axis, double baseline);

/* `cells` go row by row. Counts are shaded by their share of the row, and other numbers by
 * their size and sign. */
void svg_heat(struct buffer *out, struct chart chart, struct names row_names,
              struct names column_names, const double *cells, bool counts);
