/* From a row's values to a signal: samples on an integer grid, with their gaps bridged. */
#pragma once

#include "data/block.h"
#include "simd/signal.h"

/* A value's sample is value * scale - centre, rounded. The scale is a power of two and the centre
 * is whole, so a device that is given those integers sees what the library sees. */
struct channel_grid {
    double scale, centre;
    double peak; /* the size of the largest sample in training */
};

/* Whether floats are too coarse for the channel's values. */
static inline bool grid_is_wide(const struct channel_grid *grid) {
    return !(grid->centre > -0x1p22 && grid->centre < 0x1p22 && grid->scale > 0x1p-90 &&
             grid->scale < 0x1p90);
}

/* A row's values: a channel after another, `stride` apart. */
struct row_values {
    const struct block *block;
    size_t start, channels, stride;
};

static inline struct row_values row_values_of(const struct block *block, size_t row,
                                              size_t channels) {
    const size_t start = block_start(block, row);
    return (struct row_values){block, start, channels,
                               (block_start(block, row + 1) - start) / channels};
}

static inline double row_value(const struct row_values *row, size_t channel, size_t t) {
    return value_get(PART(row->block, PART_VALUES, void), row->block->type,
                     row->start + channel * row->stride + t);
}

/* A signal ends with the last value that any channel has. */
size_t row_length(const struct row_values *row);
/* Refuses a row that no model could take. `number` counts from 0. */
percep_status row_check(const struct row_values *row, size_t number, percep_error *error);
/* `samples` has room for all the row's values. */
struct signal signal_of(const struct row_values *row, const struct channel_grid *grids,
                        int32_t *samples);
