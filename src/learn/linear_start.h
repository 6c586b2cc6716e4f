/* The starting weights of a linear model, as the option "init" says. */
#pragma once

#include "learn/learner.h"

percep_status linear_initialise(struct training *training, percep_error *error);
