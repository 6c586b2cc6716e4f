/* Which tensors a model has. Saving and loading share this list: docs/model-format.md. */
#pragma once

#include "model/model.h"
#include "store/tensors.h"

struct array_layout {
    const char *name, *type;
};

extern const struct array_layout encoder_layout[ARRAY_COUNT];
extern const char *const state_names[STATE_COUNT];

/* Appends a struct tensor for each array of the model that is not empty. */
void layout_list(const percep_model *model, bool with_state, struct buffer *tensors);
