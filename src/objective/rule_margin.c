/* The perceptron with a margin, which descends the hinge loss max(0, margin - t * s). */
#include "objective/rule.h"

static double step(const struct update_input *row) {
    return row->margin <= row->wanted_margin ? row->rate : 0;
}

const struct rule margin_rule = {
    .name = "margin",
    .loss = &hinge_loss,
    .step = step,
    .steps_by_rate = true,
    .has_margin = true,
    .source = "    (void)mistaken;\n    return lead <= @_MARGIN ? @_RATE : 0;\n"};
