#pragma once

#include "learn/learn.h"

/* Sets the model's decision from out-of-fold scores. */
percep_status calibrate(const struct learning *learning, percep_model *model, percep_error *error);
