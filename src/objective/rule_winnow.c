/* Littlestone's (1988) Winnow 2. A mistake multiplies the weights of the inputs that are 1 by the
 * rate, or divides them by it. The threshold, which is minus the bias, never moves. */
#include "objective/rule.h"

static double step(const struct update_input *row) {
    return row->mistaken ? row->rate : 0;
}

static double multiply(double weight, double signed_step) {
    return signed_step > 0 ? weight * signed_step : weight / -signed_step;
}

static const char *contradiction(const percep_options *settings) {
    if (settings->rate <= 1)
        return "--rule winnow multiplies by --rate, which must be above 1";
    if (settings->no_bias)
        return "--rule winnow needs its threshold, so --no-bias does not apply";
    if (settings->scale != SCALE_NONE)
        return "--rule winnow takes inputs of 0 and 1, so it needs --scale none";
    if (settings->batch > 1 || settings->l1 > 0 || settings->l2 > 0 || settings->class_weight)
        return "--rule winnow has no steps to add up or weigh, so --batch, --l1, --l2 and "
               "--class-weight do not apply";
    if (options_given(settings, "init") && span_among(span_of(settings->init), "zero|random"))
        return "--rule winnow starts from weights of 1, or from the numbers in --init";
    return nullptr;
}

static percep_status configure(percep_options *settings, percep_error *error) {
    settings->multiclass = MULTICLASS_OVR;
    if (!options_given(settings, "rate") || settings->rate == 0)
        settings->rate = 2;
    const char *problem = contradiction(settings);
    return problem ? fail_text(error, PERCEP_BAD_USAGE, problem) : PERCEP_OK;
}

const struct rule winnow_rule = {.name = "winnow",
                                 .loss = &hinge_loss,
                                 .step = step,
                                 .multiply = multiply,
                                 .configure = configure};
