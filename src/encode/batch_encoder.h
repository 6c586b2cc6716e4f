/* An encoder at work on one data set: raw rows in, tiles out. */
#pragma once

#include "encode/text.h"

/* One worker's tile and scratch space. */
struct scratch {
    _Alignas(LINE_BYTES) struct tile tile;
    size_t dense_rows; /* that `tile.dense` has room for */
    struct buffer starts;
    struct entries entries;
    struct densified densified;
    struct buffer unscaled;
    struct text_scratch text;
    size_t unseen_indices, unseen_levels, blank_texts;
};

struct batch_encoder {
    const struct encoder *encoder;
    const percep_data *data;
    size_t workers;
    struct scratch *scratch;
    /* For each category column, the slot of each code from CODE_UNSEEN on, or -1. */
    int32_t **level_slots;
    /* The encoded text of every row in memory, once batch_encoder_remember_text has run. */
    struct entries known_text;
    size_t *known_ends;
};

/* Refuses data whose inputs are not the encoder's. */
percep_status batch_encoder_open(struct batch_encoder *batch_encoder, const struct encoder *encoder,
                                 const percep_data *data, size_t workers, percep_error *error);
/* Encodes `rows` into `feed->pads[worker].tile`. */
percep_status batch_encoder_encode(const struct batch_encoder *batch_encoder, size_t worker,
                                   const struct rows *rows, percep_error *error);
/* Spends memory, if there is enough, to spare later epochs the work on text. */
percep_status batch_encoder_remember_text(struct batch_encoder *batch_encoder,
                                          const percep_options *options, percep_error *error);
/* Tells of the values that the encoder had never seen. */
void batch_encoder_notify(const struct batch_encoder *batch_encoder,
                          const percep_listener *listener);
void batch_encoder_close(struct batch_encoder *batch_encoder);

/* About how large an encoded row is. */
size_t batch_encoder_row_bytes(const struct encoder *encoder, const percep_data *data);
