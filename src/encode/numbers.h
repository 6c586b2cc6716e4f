/* The transform of numbers: filling and scaling. */
#pragma once

#include "encode/encoder.h"
#include "encode/number_scaler.h"

static inline const struct number_scaler *numbers_of(const struct encoder *encoder) {
    return (const struct number_scaler *)encoder->transformers[TRANSFORM_numbers];
}

/* features_count, but of an indexed file's numbers only those that training saw. */
size_t features_seen(const struct encoder *encoder);
