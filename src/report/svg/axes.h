/* Axes with round ticks. */
#pragma once

#include "report/svg/svg.h"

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
