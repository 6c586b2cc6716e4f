/* The delta rule's optimum, with a penalty, for few rows with many features. It is solved through
 * the rows' dot products, which also give each row's score under a model that has not seen it.
 * Those scores choose the penalty, and the factor that turns scores into log odds. */
#pragma once

#include "learn/learner.h"

/* The time grows with the cube of the rows. */
enum { MOST_RIDGE_ROWS = 1500 };

extern const struct learner ridge_learner;
