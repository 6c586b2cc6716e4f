/* An encoder's features as a user knows them: in the order of the columns, and in their units. */
#pragma once

#include "encode/encoder.h"

struct feature {
    enum role role;     /* number, category or text */
    size_t input;       /* among the inputs of that role; 0 for text */
    const char *column; /* NULL for text, and where columns have no names */
    const char *level;  /* of a category */

    bool dense;
    size_t place;        /* its dense column or its slot; NONE if it has neither */
    double shift, scale; /* the layer sees (x - shift) * scale */
    bool used;           /* it was not 0 in every encoded training row */
};

/* Appends a struct feature for each level and n-gram, and for each number. Of an indexed file's
 * numbers, those with no place are left out unless `every_index`. */
bool features_list(const struct encoder *encoder, bool every_index, struct buffer *features);
/* How many `features_list` gives with `every_index`. */
size_t features_count(const struct encoder *encoder);
/* The same, but of an indexed file's numbers only those that training saw. */
size_t features_seen(const struct encoder *encoder);
/* Whether training saw a numeric input. */
bool features_have_input(const struct encoder *encoder, size_t input);
/* Writes a name such as "age" or "sex=male". An n-gram has none. */
void feature_name(const struct feature *feature, struct buffer *name);

static inline size_t feature_weight_at(const struct feature *feature, const struct layer *layer,
                                       size_t output) {
    return feature->dense ? layer_dense_at(layer, output, feature->place)
                          : layer_sparse_at(layer, output, feature->place);
}
