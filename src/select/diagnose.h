/* Why a linear model still gets training rows wrong. */
#pragma once

#include "learn/learn.h"

enum diagnosis { DIAGNOSIS_NONE, DIAGNOSIS_SEPARABLE, DIAGNOSIS_INSEPARABLE };

/* Gives one only with a proof, and only where that is quick. `learning` has a log. */
percep_status diagnose(const struct learning *learning, const percep_model *model,
                       enum diagnosis *diagnosis, percep_error *error);
