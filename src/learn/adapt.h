/* Suiting a model's encoder to the training rows, less those that hold a wild value. Both calls
 * may narrow `training->rows`. `counts` has the rows of each class. */
#pragma once

#include "learn/learner.h"

/* For a new model, whose first layer will have `outputs`. */
percep_status adapt_fit(struct training *training, const struct dictionary *counts, size_t outputs,
                        percep_error *error);
/* For a model that goes on, once its progress says whether these rows are new to it. */
percep_status adapt_grow(struct training *training, const struct dictionary *counts,
                         percep_error *error);
