/* Decides which sparse numbers get a dense column, and scales the others. */
#pragma once

#include "encode/number_scaler.h"

enum { ALWAYS_DENSE_INPUTS = 64, SMALL_WIDTH = 1 << 16 };

percep_status fit_sparse(struct number_scaler *scaler, const struct fitting *fitting,
                         percep_error *error);

/* Whether values of this typical size can do without a scale. */
static inline bool mild(double size) {
    return size >= 0.125 && size <= 4;
}

static inline percep_status refuse_extreme(size_t input, percep_error *error) {
    return fail(error, PERCEP_BAD_DATA,
                "the feature with index %zu contains infinity or values too extreme to work with; "
                "rescale it",
                input);
}
