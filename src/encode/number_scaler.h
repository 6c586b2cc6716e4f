/* The fitted state of the transform of numbers, which its fitting and its fast paths share.
 *
 * Numbers become dense columns, except in sparse data, where only those that most rows have do. */
#pragma once

#include "base/keymap.h"
#include "encode/transform.h"

enum number_array {
    ARRAY_SHIFT, /* these five: a double per dense column */
    ARRAY_SCALE,
    ARRAY_FILL,
    ARRAY_LOW,
    ARRAY_HIGH,
    ARRAY_COLUMN_INPUTS, /* the input of each dense column; empty if that is its position */
    ARRAY_SLOT_INPUTS,   /* likewise for each slot */
    ARRAY_SLOT_SCALE,    /* a float per slot; 0 for an input with a dense column */
    ARRAY_SLOT_SEEN,     /* for indexed files, a byte per slot */
};

struct number_scaler {
    struct transformer base; /* its ranges begin at 0 */
    struct scaling scaling;
    struct keymap column_of, slot_of;
};

static inline bool scaler_all_dense(const struct number_scaler *scaler) {
    return !scaler->base.slots && !scaler->column_of.size;
}
