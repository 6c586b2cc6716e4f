/* Going on from a model: with which settings, and from which epoch. */
#pragma once

#include "data/identify.h"
#include "learn/learner.h"

/* The settings of `model`, overridden by `options`. Release with options_clear. */
percep_status settings_resume(const percep_model *model, const percep_options *options,
                              percep_options *merged, percep_error *error);
enum identity_detail identity_detail_of(const percep_model *model);
/* Decides where the count of epochs starts, and forgets what held for other rows or settings. The
 * model of a fold is never resumed, and records nothing of its rows. */
percep_status progress_set(struct training *training, bool of_a_fold, percep_error *error);
