/* Giving a model an encoder that has grown from its own. */
#pragma once

#include "model/model.h"

bool model_can_grow(const percep_model *model);
/* Takes over `grown`. New features start with zero weights. `squares`, if not null, names a state
 * that is no set of weights. */
percep_status model_grow(percep_model *model, struct encoder *grown, const char *squares,
                         percep_error *error);
