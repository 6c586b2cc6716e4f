/* The odds ratios of a two-class logistic model, per unit of each input. */
#pragma once

#include "base/arena.h"
#include "model/weights.h"

/* The model's ARRAY_ERRORS has these, and then a standard error for each dense column and slot, in
 * encoded units. That of a level is of its difference from the reference. */
enum { ERRORS_SEPARATED, ERRORS_WEIGHTED, ERRORS_FIRST };

struct odds_ratios {
    size_t count;
    struct odds_ratio {
        const char *feature, *reference; /* the second is null but for a level */
        double value, low, high;         /* the interval is NaN where there is none */
    } *of;
    const char *caveat; /* why they are unfit to quote, or null */
};

bool has_odds_ratios(const percep_model *model);
/* For each feature, the place in `raw` of the commonest level of its category, or NONE. null if
 * there is no memory. */
size_t *reference_levels(const struct raw_weights *raw);
struct odds_ratios odds_ratios_of(const percep_model *model, const struct raw_weights *raw,
                                  struct arena *arena);

static inline size_t flat_place(const percep_model *model, const struct feature *feature) {
    return feature->dense ? feature->place : model->encoder.columns + feature->place;
}
