/* What turns raw rows into the features that a layer sees: a list of fitted transforms. */
#pragma once

#include "config/registry.h"
#include "encode/transform.h"

#define AS_PLACE(name) TRANSFORM_##name,
enum { TRANSFORMS(AS_PLACE) TRANSFORM_COUNT };

/* It must stay where it is, as its transformers point at the schema. */
struct encoder {
    percep_schema schema; /* with the levels and classes of the training rows */
    const struct simd *simd;
    struct transformer *transformers[TRANSFORM_COUNT];
    size_t columns, width, slots; /* in all; `width` is `columns` padded to whole lines */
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
void encoder_free(struct encoder *encoder);

/* Appends every struct feature, in the order of the columns and with text last. Of an indexed
 * file's numbers, those with no place are left out unless `every_index`. */
bool features_list(const struct encoder *encoder, bool every_index, struct buffer *features);
/* How many that gives with `every_index`. */
size_t features_count(const struct encoder *encoder);
