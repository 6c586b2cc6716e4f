/* The standard errors of a two-class logistic model's weights: from the inverse of the Hessian or,
 * where rows are grouped, from Liang and Zeger's (1986) sandwich. */
#pragma once

#include "learn/learner.h"

/* Fills the model's ARRAY_ERRORS if it is at its optimum, and if that is quick or no penalty was
 * asked for. */
percep_status standard_errors_measure(struct training *training, percep_error *error);
