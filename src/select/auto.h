/* The option "auto": several learners, weighed on held-out rows and merged into one model. */
#pragma once

#include "learn/learn.h"

/* learn_model, unless that option is set. */
percep_status learn_chosen(const struct learning *learning, percep_model **model,
                           percep_error *error);
