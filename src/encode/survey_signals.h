/* One pass over the training signals: their lengths, a grid for each channel, and some examples. */
#pragma once

#include "encode/samples.h"
#include "encode/transform.h"

enum { MOST_EXAMPLES = 128 };

struct signal_survey {
    size_t channels; /* the caller sets this, and zeroes the rest */
    size_t shortest, longest, median_length;
    struct block examples; /* rows drawn at random; the caller frees it */
};

/* Appends a struct channel_grid for each channel. */
percep_status survey_signals(const struct fitting *fitting, struct signal_survey *survey,
                             struct buffer *grids, percep_error *error);
