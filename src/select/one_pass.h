/* One pass over a pipe, a piece of its rows at a time. */
#pragma once

#include "learn/learn.h"

/* For data that has `pieces`. On failure the caller still frees `*model`. */
percep_status train_in_pieces(const struct learning *learning, percep_model **model,
                              percep_error *error);
