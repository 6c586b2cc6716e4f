/* PA-I of Crammer, Dekel, Keshet, Shalev-Shwartz and Singer (2006): the step that just reaches the
 * margin, capped at the rate. */
#include "objective/rule.h"

static double step(const struct update_input *row) {
    if (row->squared_norm == 0)
        return 0;
    double reach = (row->wanted_margin - row->margin) / row->squared_norm;
    return reach < row->rate ? reach : row->rate;
}

static percep_status configure(percep_options *settings, percep_error *error) {
    if (settings->margin == 0)
        return fail(error, PERCEP_BAD_USAGE, "--rule pa needs a --margin above 0");
    if (settings->rate == 0)
        settings->rate = 1;
    return PERCEP_OK;
}

const struct rule pa_rule = {.name = "pa",
                             .loss = &hinge_loss,
                             .step = step,
                             .has_margin = true,
                             .needs_norm = true,
                             .configure = configure,
                             .source =
                                 "    const float reach = norm > 0 ? (@_MARGIN - lead) / %s : 0;\n"
                                 "    return reach < @_RATE ? reach : @_RATE;\n"};
