/* Products of pairs of inputs. They are made from a row's other features as it is used.
 *
 * A side of a cross is a column of a table, or a namespace of indexed rows. Each cross has a range
 * of slots: one for each pair of its sides' features or, where those are too many, a hash table. */
#pragma once

#include "encode/encoder.h"

enum { MOST_SIDES = 64 };

/* `a` and `b` count the numbers, then the categories; or they are namespaces. */
struct cross {
    uint32_t a, b, slots, hashed;
};

static inline const struct cross *crosses_of(const struct encoder *encoder, size_t *count) {
    *count = ARRAY_SIZE(encoder->transformers[TRANSFORM_crosses], 0, struct cross);
    return ARRAY(encoder->transformers[TRANSFORM_crosses], 0, struct cross);
}

/* Such as "origin:carrier". */
const char *cross_name(const struct encoder *encoder, size_t number);
percep_status fit_crosses(struct transformer *base, const struct fitting *fitting,
                          percep_error *error);
/* How many features one side has. */
size_t side_size(const struct encoder *encoder, size_t side);
