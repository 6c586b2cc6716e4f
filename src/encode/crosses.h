/* Products of pairs of inputs. They are made from a row's other features as it is used.
 *
 * A side of a cross is a column of a table, or a namespace of indexed rows. Each cross has a range
 * of slots: one for each pair of its sides' features or, where those are too many, a hash table. */
#pragma once

#include "base/random.h"
#include "encode/encoder.h"

enum { MOST_SIDES = 64 };

/* `a` and `b` count the numbers, then the categories, then all the text as one; or they are
 * namespaces. */
struct cross {
    uint32_t a, b, slots, hashed;
};

static inline const struct cross *crosses_of(const struct encoder *encoder, size_t *count) {
    *count = ARRAY_SIZE(encoder->transformers[TRANSFORM_crosses], 0, struct cross);
    return ARRAY(encoder->transformers[TRANSFORM_crosses], 0, struct cross);
}

/* How far apart the slots of the first side's features are; 0 if the pairs are hashed. */
size_t cross_stride(const struct encoder *encoder, size_t number);

/* Which of a cross's slots a pair of features has, each by its number within its side. */
static inline uint32_t cross_slot(uint32_t a, uint32_t b, uint32_t stride, uint32_t slots) {
    return stride ? a * stride + b
                  : (uint32_t)((random_scramble((uint64_t)a << 32 | b) >> 32) * slots >> 32);
}

static inline size_t side_of_words(const percep_schema *schema) {
    return schema->indexed ? NONE : schema->numbers + schema->categories;
}

/* Such as "origin:carrier". */
const char *cross_name(const struct encoder *encoder, size_t number);
percep_status fit_crosses(struct transformer *base, const struct fitting *fitting,
                          percep_error *error);
/* Makes room for the pairs of new features, in the crosses that are not hashed. */
percep_status grow_crosses(struct transformer *base, const struct fitting *fitting,
                           percep_error *error);
/* How many features one side has. */
size_t side_size(const struct encoder *encoder, size_t side);
