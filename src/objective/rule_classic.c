/* Rosenblatt's rule, which descends the perceptron criterion max(0, -t * s). */
#include "objective/rule.h"

static double step(const struct update_input *row) {
    return row->mistaken ? row->rate : 0;
}

const struct rule classic_rule = {.name = "classic",
                                  .loss = &hinge_loss,
                                  .step = step,
                                  .steps_by_rate = true,
                                  .source = "    (void)lead;\n    return mistaken ? @_RATE : 0;\n"};
