/* Which tensors a model has. Saving and loading share this list: docs/model-format.md. */
#pragma once

#include "model/model.h"
#include "store/tensors.h"

/* Progress as the file has it. It may grow at its end: what a file lacks there is 0. */
struct saved_progress {
    double stop, epochs, earlier_epochs, fingerprint;
    struct counters counters;
    double best_errors, best_loss, record, stale_epochs;
};

enum { FIRST_PROGRESS_NUMBERS = 12 }; /* that every file has */

/* Appends a struct tensor for each array of the model that is not empty. */
void layout_list(const percep_model *model, const struct saved_progress *progress, bool with_state,
                 struct buffer *tensors);
