/* Where a multilayer perceptron starts: its settings and its random weights. */
#pragma once

#include "learn/learner.h"

void mlp_choose(struct training *training);
percep_status mlp_initialise(struct training *training, percep_error *error);
