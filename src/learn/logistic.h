/* The logistic rule when it sets its own rates, penalty and epochs. */
#pragma once

#include "learn/learner.h"

extern const struct learner logistic_learner;

/* Otherwise the rule takes plain steps, as the others do. */
bool logistic_tunes_itself(const percep_options *settings);
