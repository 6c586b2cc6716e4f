/* Dense columns, picked out of rows that are sparse or that hold other numbers too. */
#pragma once

#include "encode/number_scaler.h"

struct densified {
    struct dense_rows rows;
    const size_t *positions; /* 0, 1, 2 and so on */
    struct buffer value_room, position_room;
};

/* Makes `count` rows of zeros, in a type that holds the block's values. */
bool densified_open(struct densified *densified, const struct number_scaler *scaler,
                    const struct block *block, size_t count);
void densified_free(struct densified *densified);

/* Repeated entries add up. */
static inline void densified_add(void *values, percep_type type, size_t at, double value) {
    if (type == PERCEP_FLOAT64)
        ((double *)values)[at] += value;
    else
        ((float *)values)[at] += (float)value;
}

/* Finds the dense columns of `rows`. If the block does not hold just those, they are written to
 * `spread` for as many rows as stay in the cache, and `rows` is changed to list those there. */
bool densify(struct densified *densified, const struct number_scaler *scaler, struct rows *rows,
             struct dense_rows *dense);
