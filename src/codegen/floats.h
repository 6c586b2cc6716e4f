/* A plan in floating point. */
#pragma once

#include "codegen/plan.h"

percep_status plan_use_floats(struct plan *plan, bool learns, percep_error *error);
