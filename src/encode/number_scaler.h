/* The fitted state of the transform of numbers, which its fitting and its fast paths share.
 *
 * Numbers become dense columns, except in sparse data, where only those that most rows have do. */
#pragma once

#include "base/keymap.h"
#include "encode/suspect.h"
#include "encode/transform.h"

enum number_array {
    ARRAY_SHIFT, /* these eight: a double per dense column */
    ARRAY_SCALE,
    ARRAY_FILL,
    ARRAY_LOW,
    ARRAY_HIGH,
    ARRAY_DEVIATION, /* these three are empty in format version 1 */
    ARRAY_PRESENT,
    ARRAY_ZEROS,
    ARRAY_COLUMN_INPUTS, /* the input of each dense column; empty if that is its position */
    ARRAY_SLOT_INPUTS,   /* likewise for each slot */
    ARRAY_SLOT_SCALE,    /* a float per slot; 0 for an input with a dense column */
    ARRAY_SLOT_SEEN,     /* a byte per slot; empty if nothing depends on it */
    ARRAY_BOUNDS,        /* a struct bounds for each input that was wild in the latest rows */
};

enum { MOST_RESCALING = 2 }; /* by more than this, later rows overturn a scale */

struct bounds {
    double input, least, most;
};

struct number_scaler {
    struct transformer base; /* its ranges begin at 0 */
    struct scaling scaling;
    struct keymap column_of, slot_of;
    struct buffer suspects; /* a struct suspect each, just after fitting */
};

static inline double scaler_at(const struct number_scaler *scaler, enum number_array array,
                               size_t column) {
    return ARRAY(&scaler->base, array, double)[column];
}

/* The input behind a dense column. */
static inline size_t scaler_input(const struct number_scaler *scaler, size_t column) {
    return scaler->column_of.size ? keymap_keys(&scaler->column_of)[column] : column;
}

static inline bool scaler_all_dense(const struct number_scaler *scaler) {
    return !scaler->base.slots && !scaler->column_of.size;
}
