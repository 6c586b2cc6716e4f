/* Features as a user knows them: in the order of the columns, and in their units. */
#pragma once

#include "base/number.h"
#include "data/schema.h"
#include "simd/simd.h"

#include <math.h>

struct feature {
    enum role role;     /* number, category or text */
    size_t input;       /* among the inputs of that role; 0 for text */
    const char *column; /* null for text, and where columns have no names */
    const char *level;  /* of a category; "missing" for a number's indicator */

    bool crossed; /* a product of two inputs; its role and input mean nothing */
    bool piece;   /* of a number's curve, which climbs from 0 at `low` to 1 at `high` */
    bool dense;
    size_t place;           /* its dense column or its slot; NONE if it has neither */
    double shift, scale;    /* the layer sees (x - shift) * scale */
    bool used;              /* it was not 0 in every encoded training row */
    bool scaled;            /* a slot whose scale was fitted */
    double fill, low, high; /* of a dense number, in raw units */
    double deviation;       /* in training, once encoded; 0 if that is not known */
    double mean;            /* likewise; 0 for a number, which is measured from its fill */
    size_t position;        /* of its column, by which features are listed */
};

/* Whether it is 1 where a number is missing, rather than that number. */
static inline bool feature_marks_missing(const struct feature *feature) {
    return feature->role == ROLE_NUMBER && feature->level;
}

/* Its input, counting the numbers, then the categories, then the texts. */
static inline size_t feature_input(const percep_schema *schema, const struct feature *feature) {
    return feature->input + (feature->role != ROLE_NUMBER) * schema->numbers +
           (feature->role == ROLE_TEXT) * schema->categories;
}

/* Of a feature that is 1 in this share of the rows, and 0 in the rest. */
static inline double indicator_deviation(double share) {
    return sqrt(fmax(share * (1 - share), 0));
}

static inline void feature_add(struct buffer *features, struct feature feature) {
    buffer_add(features, &feature, sizeof feature);
}

/* Writes a name such as "age" or "sex=male". An n-gram has none. */
static inline void feature_name(const struct feature *feature, struct buffer *name) {
    if (feature->column)
        buffer_text(name, feature->column);
    else if (feature->role == ROLE_NUMBER)
        buffer_print(name, "%zu", feature->input);
    if (feature->level)
        buffer_print(name, "=%s", feature->level);
    if (feature->piece)
        buffer_print(name, " from %s to %s", number_format_rounded(feature->low, 6).text,
                     number_format_rounded(feature->high, 6).text);
}

static inline size_t feature_weight_at(const struct feature *feature, const struct layer *layer,
                                       size_t output) {
    return feature->dense ? layer_dense_at(layer, output, feature->place)
                          : layer_sparse_at(layer, output, feature->place);
}
