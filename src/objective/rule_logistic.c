/* The perceptron with a sigmoid or softmax unit: w += rate * (target - output) * x, with targets of
 * 0 and 1. That is the slope of its loss, so it needs no `step` of its own. */
#include "objective/rule.h"

/* An average of weights is never exactly 0. */
static percep_status configure(percep_options *settings, percep_error *error) {
    if (settings->l1 > 0 && !options_given(settings, "keep"))
        settings->keep = KEEP_LAST;
    return PERCEP_OK;
}

const struct rule logistic_rule = {
    .name = "logistic",
    .loss = &cross_entropy_loss,
    .configure = configure,
    .source = "    (void)mistaken;\n    return @_RATE / (1 + expf(lead));\n"};
