/* The ROC, precision-recall, calibration and decision curves. */
#pragma once

#include "metrics/evaluate.h"

/* Draws those that the result has. */
void page_curves(const struct evaluation *result, struct buffer *out);
