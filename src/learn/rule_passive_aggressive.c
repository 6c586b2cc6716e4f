/* PA-I of Crammer, Dekel, Keshet, Shalev-Shwartz and Singer (2006): the step that just reaches the
 * margin, capped at the rate. */
#include "learn/rule.h"

static double step(const struct update_input *row) {
    if (row->squared_norm == 0)
        return 0;
    double reach = (row->margin - row->lead) / row->squared_norm;
    return reach < row->rate ? reach : row->rate;
}

const struct rule passive_aggressive_rule = {.step = step, .needs_norm = true};
