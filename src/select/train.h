/* Training in full: the weights, then the probabilities or threshold that the options ask for. */
#pragma once

#include "learn/learn.h"

/* On failure the caller still frees `*model`. */
percep_status train_model(const struct learning *learning, percep_model **model,
                          percep_error *error);
/* Sets the model's decision from out-of-fold scores. */
percep_status calibrate(const struct learning *learning, percep_model *model, percep_error *error);
