/* Whether probabilities mean what they say, by Cox's (1958) regression of the outcome on the
 * predicted log odds. */
#pragma once

#include "metrics/ranking.h"

/* The ideal slope is 1; below that, predictions are too extreme. The intercept is that of a line
 * whose slope is held at 1, and above 0 the risks are too low. Either is NaN where no finite line
 * fits. `ranking` is sorted. False if there is no memory. */
bool calibration_line(const struct ranking *ranking, jackknifed slope, jackknifed intercept);
