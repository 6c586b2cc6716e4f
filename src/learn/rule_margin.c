/* The perceptron with a margin, which descends the hinge loss max(0, margin - t * s). */
#include "learn/rule.h"

static double step(const struct update_input *row) {
    return row->lead <= row->margin ? row->rate : 0;
}

const struct rule margin_rule = {.step = step};
