/* Rosenblatt's rule, which descends the perceptron criterion max(0, -t * s). */
#include "learn/rule.h"

static double step(const struct update_input *row) {
    return row->mistaken ? row->rate : 0;
}

const struct rule classic_rule = {.step = step};
