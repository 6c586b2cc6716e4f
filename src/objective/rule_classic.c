/* Rosenblatt's rule, which descends the perceptron criterion max(0, -t * s). */
#include "objective/rule.h"

static double step(const struct update_input *row) {
    return row->mistaken ? row->rate : 0;
}

static percep_status take_textbook_defaults(percep_options *settings, percep_error *error) {
    if (!options_given(settings, "rate"))
        settings->rate = 0.1;
    if (!options_given(settings, "init"))
        settings->init = "random";
    if (!settings->shuffle)
        settings->no_shuffle = true;
    if (!options_given(settings, "scale"))
        settings->scale = SCALE_NONE;
    if (!options_given(settings, "keep"))
        settings->keep = KEEP_LAST;
    if (!options_given(settings, "epochs") && !settings->epochs)
        settings->epochs = 1000;
    if (!options_given(settings, "precision"))
        settings->precision = PRECISION_DOUBLE;
    return PERCEP_OK;
}

const struct rule classic_rule = {.name = "classic",
                                  .loss = &hinge_loss,
                                  .step = step,
                                  .configure = take_textbook_defaults,
                                  .source = "    (void)lead;\n    return mistaken ? @_RATE : 0;\n"};
