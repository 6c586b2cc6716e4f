/* The learner of models with hidden layers. */
#pragma once

#include "learn/learner.h"

extern const struct learner mlp_learner;

void mlp_choose(struct training *training);
percep_status mlp_initialise(struct training *training, percep_error *error);
