/* The transform that gives being missing a weight of its own. */
#pragma once

#include "encode/encoder.h"

/* The slot that is 1 where this number is missing, or NONE. */
size_t missing_slot(const struct encoder *encoder, size_t input);
