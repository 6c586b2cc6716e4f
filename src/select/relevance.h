/* Learning from the input columns that tell most of the label, each taken alone. */
#pragma once

#include "learn/learn.h"

/* learn_model, after keeping as many columns as the option "select" says, by these rows alone. */
percep_status learn_selected(const struct learning *learning, percep_model **model,
                             percep_error *error);
