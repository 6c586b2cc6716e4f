/* Moving a row's numbers to their dense columns and slots, however the rows are stored. */
#pragma once

#include "encode/encoder.h"

/* The sparse part of a tile, as it grows. */
struct entries {
    struct buffer slots, values;
};

struct number_pad {
    struct buffer spread, positions;
};

/* Finds the dense columns of `rows`. If the block does not hold just those, they are spread out in
 * `pad`, and `rows->index` is changed to point there. */
bool numbers_dense(const struct encoder *encoder, struct rows *rows, struct number_pad *pad,
                   struct dense_rows *dense);
/* The usual case, where an index is its slot and a value stays as it is: appends the rows, and
 * writes where each ends after `ends[0]`. False if these rows are not that case. */
bool numbers_copy(const struct encoder *encoder, const struct rows *rows, struct entries *entries,
                  size_t *ends);
/* The same case for rows in order that are neighbours: points a tile at them. NaN stays NaN. */
bool numbers_borrow(const struct encoder *encoder, const struct rows *rows, struct tile *tile);
/* Appends the slots of row `position` of `rows`. */
void numbers_sparse(const struct encoder *encoder, const struct rows *rows, size_t position,
                    struct entries *entries);
void number_pad_free(struct number_pad *pad);

static inline void entries_add(struct entries *entries, size_t real_size, size_t slot,
                               double value) {
    BUFFER_PUSH(&entries->slots, uint32_t, (uint32_t)slot);
    void *place = buffer_extend(&entries->values, real_size);
    if (place)
        real_set(place, real_size, 0, value);
}

static inline void entries_free(struct entries *entries) {
    buffer_free(&entries->slots);
    buffer_free(&entries->values);
}
