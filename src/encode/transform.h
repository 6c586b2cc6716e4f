/* A transform turns some of a row's inputs into a range of features. config/registry.h lists them.
 *
 * Features are dense columns, which every row has, followed by sparse slots. */
#pragma once

#include "data/scan.h"
#include "encode/features.h"

enum { MOST_ARRAYS = 16 };
enum { BYTES_PER_CHARACTER = 24 }; /* about what text grows to when encoded */

/* How an array appears in the model file, where an empty one is left out. */
struct array_name {
    const char *name, *type;
};

static inline bool arrays_copy(struct buffer *copy, const struct buffer *arrays) {
    bool copied = true;
    for (size_t i = 0; i < MOST_ARRAYS; i++) {
        if (arrays[i].size)
            buffer_add(&copy[i], arrays[i].bytes, arrays[i].size);
        copied &= !copy[i].failed;
    }
    return copied;
}

static inline void arrays_free(struct buffer *arrays) {
    for (size_t i = 0; i < MOST_ARRAYS; i++)
        buffer_free(&arrays[i]);
}

/* A fitted transform. All that fitting finds is in `arrays`, so one loop copies or saves it. */
struct transformer {
    const struct transform *transform;
    const percep_schema *schema;
    const struct encoder *encoder;
    const struct simd *simd;
    struct buffer arrays[MOST_ARRAYS];
    bool wide; /* see struct scaling */
    size_t first_column, columns, first_slot, slots;
};

#define ARRAY(transformer, array, type) ((type *)(transformer)->arrays[array].bytes)
#define ARRAY_SIZE(transformer, array, type) ((transformer)->arrays[array].size / sizeof(type))

/* What fitting noticed on the way. Each transform adds its share. */
struct encoder_facts {
    double mean_squared_norm; /* of the encoded rows */
    size_t filled;            /* missing numbers */
};

struct fitting {
    percep_schema *schema; /* the encoder's */
    struct view view;
    size_t rows; /* over all ranks */
    const percep_options *settings;
    size_t outputs; /* each feature costs this many weights */
    struct encoder_facts *facts;
    size_t earlier_rows; /* that the encoder has seen, if it grows */
};

static inline bool fits_signals(const struct fitting *fitting) {
    return options_want_signals(fitting->settings) || fitting->view.data->channels;
}

/* The sparse part of a tile, as it grows. */
struct entries {
    struct buffer slots, values;
};

/* Where a transform writes some rows. */
struct encoded {
    struct tile dense; /* from the transform's first column on */
    struct entries *entries;
    size_t *ends;                  /* it writes where each row's entries end, after `ends[0]` */
    size_t *unseen;                /* it counts here what fitting never saw */
    void *scratch;                 /* this worker's */
    const struct entries *earlier; /* these rows' entries from the transforms before; may be null */
    const size_t *earlier_ends;
};

/* A transformer at work on one data set. */
struct binding {
    const struct transformer *transformer;
    const percep_data *data;
    size_t workers;
    char *scratch; /* `scratch_size` zeroed bytes for each worker, in whole lines */
    void *shared;  /* `shared_size` zeroed bytes */
};

/* The operations after `list` are optional. */
struct transform {
    struct array_name arrays[MOST_ARRAYS];
    /* Of a struct that begins with the transformer, of `shared`, and of a worker's scratch. */
    size_t size, shared_size, scratch_size;

    /* Fills the arrays. With several ranks, it merges what they saw so that all get the same. */
    percep_status (*fit)(struct transformer *transformer, const struct fitting *fitting,
                         percep_error *error);
    /* Checks the arrays, which may come from a file, and sets `columns` and `slots`. */
    percep_status (*prepare)(struct transformer *transformer, percep_error *error);
    /* False if out of memory. */
    bool (*apply)(const struct binding *binding, const struct rows *rows,
                  const struct encoded *out);
    /* Appends a struct feature for each of its features; see encoder_features. */
    void (*list)(const struct transformer *transformer, bool every_index, struct buffer *features);

    /* Takes in more rows: new features, after those that it has, and for numbers a new scaling. An
     * encoder grows only if every transform that has features can. */
    percep_status (*grow)(struct transformer *transformer, const struct fitting *fitting,
                          percep_error *error);
    /* For a transform that puts new slots among the old: writes where each old one is now. */
    void (*trace_slots)(const struct transformer *earlier, const struct transformer *grown,
                        size_t *slots);

    percep_status (*bind)(struct binding *binding, percep_error *error);
    /* Refuses rows that it cannot encode. */
    percep_status (*check)(const struct binding *binding, const struct rows *rows,
                           percep_error *error);
    /* Called if the rows will be encoded many times. */
    percep_status (*cache)(struct binding *binding, const percep_options *options,
                           percep_error *error);
    void (*unbind)(struct binding *binding);
    void (*release)(struct transformer *transformer);
    const char *unseen_notice; /* a format for that count and its plural */
};

static inline void *binding_scratch(const struct binding *binding, size_t worker) {
    return binding->scratch +
           worker * round_up(binding->transformer->transform->scratch_size, LINE_BYTES);
}

static inline percep_status need_consistent(bool consistent, percep_error *error) {
    return consistent
               ? PERCEP_OK
               : fail(error, PERCEP_BAD_MODEL, "the parts of the encoder do not fit together");
}

static inline void entries_add(struct entries *entries, size_t real_size, size_t slot,
                               double value) {
    BUFFER_PUSH(&entries->slots, uint32_t, (uint32_t)slot);
    void *place = buffer_extend(&entries->values, real_size);
    if (place)
        real_set(place, real_size, 0, value);
}

static inline void entries_free(struct entries *entries) {
    buffer_free(&entries->slots);
    buffer_free(&entries->values);
}

static inline bool entries_reserve(struct entries *entries, size_t count, size_t real_size) {
    return buffer_reserve(&entries->slots, count * sizeof(uint32_t)) &&
           buffer_reserve(&entries->values, count * real_size) && !entries->slots.failed &&
           !entries->values.failed;
}

/* For slots that were written into reserved room: gives those from `first` on the value 1. */
static inline void entries_end_with_ones(struct entries *entries, size_t real_size, size_t first,
                                         size_t end) {
    void *values = entries->values.bytes;
    for (size_t entry = first; entry < end; entry++)
        real_set(values, real_size, entry, 1);
    entries->slots.size = end * sizeof(uint32_t);
    entries->values.size = end * real_size;
}

static inline size_t entries_count(const struct entries *entries) {
    return entries->slots.size / sizeof(uint32_t);
}
