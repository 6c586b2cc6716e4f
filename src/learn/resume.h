/* Going on from a model: with which settings, and from which epoch. */
#pragma once

#include "learn/learner.h"

/* The settings of `model`, overridden by `options`. Release with options_clear. */
percep_status settings_resume(const percep_model *model, const percep_options *options,
                              percep_options *merged, percep_error *error);
/* Decides where the count of epochs starts, and forgets what held for other rows or settings. */
percep_status progress_set(struct training *training, percep_error *error);
