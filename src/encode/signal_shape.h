/* What the transform of signals saves, and the part of it that the whole encoder heeds. */
#pragma once

#include <stdint.h>

enum signal_array {
    SIGNAL_SHAPE,  /* one struct saved_shape */
    SIGNAL_GRIDS,  /* a struct channel_grid per channel */
    SIGNAL_GROUPS, /* these five make the struct filter_bank */
    SIGNAL_FILTERS,
    SIGNAL_FEATURES,
    SIGNAL_SHIFT,
    SIGNAL_SCALE,
};

struct saved_shape {
    uint32_t channels, shortest, longest; /* of the training signals */
    uint32_t window, step;                /* 0 unless they were cut from a recording */
};
