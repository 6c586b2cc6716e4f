/* What a model has learned: its strongest weights and words. */
#pragma once

#include "metrics/plots.h"

void page_weights(const struct plots *plots, struct buffer *out);
