/* One model whose scores are a weighted sum of several models' scores. */
#pragma once

#include "model/model.h"

/* The parts were trained on the same rows; those of weight 0 are null. At most one has hidden
 * units, which are one layer of ReLUs, and at most one a kernel. `more` has the settings to add. */
percep_status models_merge(percep_model *const *parts, const double *weights, size_t count,
                           percep_options *more, percep_model **model, percep_error *error);
