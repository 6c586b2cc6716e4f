/* The learner of models with hidden layers. */
#pragma once

#include "learn/learner.h"

extern const struct learner layered_learner;

void layered_choose(struct training *training);
percep_status layered_initialise(struct training *training, percep_error *error);
