/* An encoder at work on one data set: raw rows in, tiles out. */
#pragma once

#include "encode/encoder.h"

/* One worker's tile, and the room that it takes. */
struct tile_scratch {
    alignas(LINE_BYTES) struct tile tile;
    size_t dense_rows;                     /* that `tile.dense` has room for */
    struct entries entries, later_entries; /* the second: those of a transform after the first */
    struct buffer starts, later_ends;
    size_t unseen[TRANSFORM_COUNT];
};

struct batch_encoder {
    const struct encoder *encoder;
    const percep_data *data;
    size_t workers;
    struct tile_scratch *scratch;
    struct binding bindings[TRANSFORM_COUNT]; /* zeroed for a transformer with no features */
};

/* Refuses data whose inputs are not the encoder's. */
percep_status batch_encoder_open(struct batch_encoder *batch_encoder, const struct encoder *encoder,
                                 const percep_data *data, size_t workers, percep_error *error);
/* Encodes `rows` into `feed->pads[worker].tile`. */
percep_status batch_encoder_encode(const struct batch_encoder *batch_encoder, size_t worker,
                                   const struct rows *rows, percep_error *error);
/* Says that the rows will be encoded many times, so that transforms may keep their work. */
percep_status batch_encoder_cache(struct batch_encoder *batch_encoder,
                                  const percep_options *options, percep_error *error);
/* Tells of the values that the encoder had never seen. */
void batch_encoder_notify(const struct batch_encoder *batch_encoder,
                          const percep_listener *listener);
void batch_encoder_close(struct batch_encoder *batch_encoder);

/* About how large an encoded row is. */
size_t batch_encoder_row_bytes(const struct encoder *encoder, const percep_data *data);
