/* The starting weights of a linear model or a textbook network, as the option "init" says. */
#pragma once

#include "learn/learner.h"

percep_status linear_initialise(struct training *training, percep_error *error);
