/* What turns raw rows into the features that a layer sees.
 *
 * Features are dense columns followed by sparse slots. Numbers become dense columns, except in
 * sparse data, where only those that most rows have do. The slots hold the remaining numbers, then
 * the levels of each category column, then the n-grams of the text. */
#pragma once

#include "base/keymap.h"
#include "data/scan.h"

/* Everything that fitting finds, as plain arrays, so that one loop copies or saves it all. */
enum encoder_array {
    ARRAY_SHIFT, /* these five: a double per dense column */
    ARRAY_SCALE,
    ARRAY_FILL,
    ARRAY_LOW,
    ARRAY_HIGH,
    ARRAY_COLUMN_INPUTS, /* the input of each dense column; empty if that is its position */
    ARRAY_SLOT_INPUTS,   /* likewise for each number slot */
    ARRAY_SLOT_SCALE,    /* a float per number slot; 0 for an input with a dense column */
    ARRAY_SLOT_SEEN,     /* for indexed files, a byte per number slot */
    ARRAY_NGRAM_KEYS,
    ARRAY_NGRAM_WEIGHTS, /* a float per n-gram: its inverse document frequency */
    ARRAY_WORDS,         /* per text column: common words, a NUL after each, then a line end */
    ARRAY_COUNT,
};

#define ARRAY(encoder, array, type) ((type *)(encoder)->arrays[array].bytes)
#define ARRAY_SIZE(encoder, array, type) ((encoder)->arrays[array].size / sizeof(type))

struct encoder {
    percep_schema schema; /* with the levels and classes of the training rows */
    bool double_precision;
    bool wide; /* see struct scaling */
    size_t number_slots;
    struct buffer arrays[ARRAY_COUNT];

    /* encoder_prepare derives the rest. */
    const struct simd *simd;
    size_t columns, width, slots;
    size_t *level_starts; /* the first slot of each category column, then that of the text */
    struct scaling scaling;
    struct keymap column_of, slot_of, ngram_of;
};

/* What fitting noticed on the way. */
struct encoder_facts {
    double mean_squared_norm; /* of the encoded rows */
    size_t filled;            /* missing numbers */
};

/* Fits everything but the classes. `outputs` bounds the vocabulary: each n-gram costs that many
 * weights. With several ranks, every rank gets the same encoder. */
percep_status encoder_fit(struct encoder *encoder, struct view view, const percep_options *settings,
                          size_t outputs, struct encoder_facts *facts, percep_error *error);
/* Checks that the arrays fit together, as they may come from a file. */
percep_status encoder_prepare(struct encoder *encoder, percep_error *error);
percep_status encoder_copy(struct encoder *copy, const struct encoder *encoder,
                           percep_error *error);
void encoder_free(struct encoder *encoder);

static inline bool encoder_all_dense(const struct encoder *encoder) {
    return !encoder->number_slots && !encoder->column_of.size;
}
