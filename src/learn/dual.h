/* The dual perceptron of the textbooks: each mistake adds to the weight of its own row. */
#pragma once

#include "learn/landmarks.h"

/* It keeps the kernel's value for every pair of rows. */
enum { MOST_DUAL_ROWS = 4000 };

/* Every training row is a landmark. The model gets those that were ever mistaken. */
percep_status learn_dual(const struct landmarks *landmarks, const percep_options *settings,
                         percep_model *model, percep_error *error);
