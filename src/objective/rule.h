/* A rule decides how far one row moves the weights: w += step * t * x, and b += step * t. With more
 * than two classes, t * s is the true class's score less that of its strongest rival. */
#pragma once

#include "objective/objective.h"

/* Under the hinge loss, a rule is asked only about rows with `margin` at or below `wanted_margin`.
 */
struct update_input {
    double margin; /* t * s */
    bool mistaken; /* the prediction differs from the target */
    double wanted_margin, rate;
    double squared_norm; /* of all that a step of 1 adds, bias included; only if `needs_norm` */
};

struct rule {
    const char *name;
    const struct loss *loss;
    double (*step)(const struct update_input *row); /* 0 for no update */
    bool has_margin, needs_norm;
    bool steps_by_rate; /* a step is the rate or 0, so short decimals stay short */
    /* Optional, in place of adding: what step * t makes of a weight whose input is 1. */
    double (*multiply)(double weight, double signed_step);
    /* Optional: the rate that "auto" stands for. */
    double (*usual_rate)(double mean_squared_norm, size_t batch_rows);
    /* Optional: refuses settings that do not suit it, and fills in its own defaults. */
    percep_status (*configure)(percep_options *settings, percep_error *error);
    /* `step` for an exported model: C statements on `lead` (t * s), `mistaken`, @_MARGIN, @_RATE,
     * and "%s" for the squared norm. null if it cannot be exported. */
    const char *source;
};

/* `name` is one of those in config/registry.h. */
const struct rule *rule_named(const char *name);
