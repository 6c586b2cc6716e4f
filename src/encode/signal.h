/* The transform of signals: random convolutional filters, and statistics pooled from each. It takes
 * the place of all other transforms. */
#pragma once

#include "encode/encoder.h"
#include "encode/samples.h"

/* The rows that are worth encoding at once. */
enum { SIGNAL_BATCH_ROWS = MOST_LANES };

struct signal_encoder {
    struct transformer base;
    struct saved_shape shape;
    const struct channel_grid *grids;
    struct filter_bank bank;
};

static inline struct signal_encoder *signals_of(const struct encoder *encoder) {
    return (struct signal_encoder *)encoder->transformers[TRANSFORM_signal];
}

/* Points `bank` at the arrays as they are now, unchecked. */
void signal_view_arrays(struct signal_encoder *signals);

struct pooling_scratch {
    struct buffer samples;
    void *room;
    size_t lines;
};

/* Writes the features of `rows` to `tile`. False if out of memory. */
bool signal_encode(const struct signal_encoder *signals, const struct rows *rows,
                   struct pooling_scratch *scratch, struct tile tile);
void pooling_scratch_free(struct pooling_scratch *scratch);

/* Keeps the features that have a byte set in `kept`, and the filters that those need. */
percep_status signal_keep_features(struct encoder *encoder, const uint8_t *kept,
                                   percep_error *error);
