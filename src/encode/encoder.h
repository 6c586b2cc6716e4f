/* What turns raw rows into the features that a layer sees: a list of fitted transforms. */
#pragma once

#include "config/registry.h"
#include "encode/signal_shape.h"
#include "encode/transform.h"

#define AS_PLACE(name) TRANSFORM_##name,
enum { TRANSFORMS(AS_PLACE) TRANSFORM_COUNT };

/* It must stay where it is, as its transformers point at the schema. */
struct encoder {
    percep_schema schema; /* with the levels and classes of the training rows */
    const struct simd *simd;
    struct transformer *transformers[TRANSFORM_COUNT];
    size_t columns, width, slots; /* in all; `width` is `columns` padded to whole lines */
    size_t rows;                  /* that it was fitted on; 0 in format version 1 */
    bool affine;                  /* each feature is one number, shifted and scaled */
};

/* Gives a zeroed encoder its transformers, not yet fitted. */
percep_status encoder_init(struct encoder *encoder, bool double_precision, percep_error *error);
/* Fits everything but the classes. With several ranks, each gets the same encoder. */
percep_status encoder_fit(struct encoder *encoder, struct view view, const percep_options *settings,
                          size_t outputs, struct encoder_facts *facts, percep_error *error);
/* Checks the arrays, and gives each transformer its range of features. */
percep_status encoder_prepare(struct encoder *encoder, percep_error *error);
percep_status encoder_copy(struct encoder *copy, const struct encoder *encoder,
                           percep_error *error);
/* Refuses data whose inputs are not the encoder's. */
percep_status encoder_check_inputs(const struct encoder *encoder, const percep_data *data,
                                   percep_error *error);
bool encoder_can_grow(const struct encoder *encoder);
/* Makes `grown`, a zeroed encoder, know these rows as well as what `encoder` knows. */
percep_status encoder_grow(struct encoder *grown, const struct encoder *encoder, struct view view,
                           const percep_options *settings, size_t outputs, percep_error *error);
/* Frees `target`, and leaves `source` zeroed. */
void encoder_move(struct encoder *target, struct encoder *source);
void encoder_free(struct encoder *encoder);

/* Appends every struct feature, in the order of the columns, then those for missing numbers, then
 * text. Of an indexed file's numbers, those with no place are left out unless `every_index`. */
bool features_list(const struct encoder *encoder, bool every_index, struct buffer *features);
/* How many that gives with `every_index`. */
size_t features_count(const struct encoder *encoder);

static inline bool encodes_signals(const struct encoder *encoder) {
    return encoder->transformers[TRANSFORM_signal]->arrays[SIGNAL_SHAPE].size;
}
