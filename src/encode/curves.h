/* A piecewise-linear response for each number. A piece is a feature that climbs from 0 to 1 between
 * two quantiles, so a penalty on its weight is one on the curve's slope there. */
#pragma once

#include "encode/encoder.h"

struct piece {
    double column, low, high; /* in raw units */
    double mean;              /* of the feature in training, which is taken off it */
};

/* In the order of their columns, and then rising. */
static inline const struct piece *pieces_of(const struct encoder *encoder) {
    return ARRAY(encoder->transformers[TRANSFORM_curves], 0, struct piece);
}
static inline size_t piece_count(const struct encoder *encoder) {
    return encoder->transformers[TRANSFORM_curves]->columns;
}
