/* A plan in integers: 16-bit inputs, weights and hidden units, and 32-bit sums. Every scale is a
 * power of two, so a model with small whole weights keeps even its ties. */
#pragma once

#include "codegen/plan.h"

percep_status plan_use_integers(struct plan *plan, percep_error *error);
