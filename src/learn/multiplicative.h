/* What the linear learner does differently for a rule that multiplies weights, as Winnow does. */
#pragma once

#include "learn/lazy_weights.h"
#include "learn/learner.h"
#include "model/weights.h"
#include "objective/rule.h"

/* Weights of 1, and the number of features as the threshold. */
void multiplicative_start(percep_model *model, const struct raw_weights *raw);
/* Refuses weights that multiplying cannot mend. */
percep_status multiplicative_check_weights(const struct training *training, percep_error *error);
/* Refuses weighted rows, and inputs other than 0 and 1. */
percep_status multiplicative_check_rows(const struct training *training,
                                        const struct labelled_batch *labelled, percep_error *error);
void multiplicative_update(struct lazy_weights *lazy, const struct rule *rule,
                           const struct tile *tile, size_t row, struct update update);
