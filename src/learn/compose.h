/* For learners that build one model out of others. */
#pragma once

#include "learn/learn.h"

/* Makes the options of a part: the user's, less those named in `dropped`, which "|" separates, and
 * with `added`, as in "rule=pa shuffle". The caller clears them, even after a failure. */
percep_status part_options(percep_options *part, const percep_options *options, const char *dropped,
                           const char *added, percep_error *error);
/* A model with the encoder, classes, decision and record of `base`, layers of zeros, and its
 * settings with those of `more` that are saved. The caller frees it, even after a failure. */
percep_status model_from_base(const percep_model *base, const percep_options *more,
                              percep_model **model, percep_error *error);
/* Puts the finished model's errors on its training rows in the log, if there is one. */
percep_status log_errors(const struct learning *learning, const percep_model *model,
                         percep_error *error);
