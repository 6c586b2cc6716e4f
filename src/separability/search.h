#pragma once

#include "separability/proof.h"

/* Leaves the answer open only if rounding defeats it. */
percep_status search_exactly(const struct points *points, const percep_listener *listener,
                             struct verdict *verdict, percep_error *error);
