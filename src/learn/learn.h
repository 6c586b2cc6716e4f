/* Training a model's weights. */
#pragma once

#include "learn/learner.h"

struct learning {
    struct view view;
    const percep_options *options; /* as the user gave them */
    const percep_model *start;     /* or NULL */
    json_t **report;               /* an object that gains the findings, or NULL */
};

/* On failure the caller still frees `*model`. */
percep_status learn_model(const struct learning *learning, percep_model **model,
                          percep_error *error);

/* The one epoch loop, and the decision to stop. */
percep_status run_epochs(struct training *training, json_t **report, percep_error *error);

/* Decides where the count of epochs starts, and forgets what held for other rows or settings. */
percep_status progress_set(struct training *training, percep_error *error);
/* The settings of `model`, overridden by `options`. Release with options_clear. */
percep_status settings_resume(const percep_model *model, const percep_options *options,
                              percep_options *merged, percep_error *error);
