/* How much each weight of a linear model varies from fold to fold. */
#pragma once

#include "base/arena.h"
#include "model/model.h"

/* Zeroed means empty. */
struct stability {
    struct dictionary names; /* of the features; a fold may lack some levels */
    struct buffer spreads;   /* per feature and output */
    size_t folds, outputs;
};

struct weight_spread {
    const char *feature, *class; /* the class is null if there is one score */
    double mean, deviation;
    double low, high; /* a 95% interval, by the jackknife: folds share most of their rows, so their
                         spread alone is far too narrow */
    double strength;  /* the mean on the encoded scale, where weights can be compared */
};

percep_status stability_add(struct stability *stability, const percep_model *model,
                            percep_error *error);
/* Lists the most influential weights, strongest first, and returns how many. */
size_t stability_list(const struct stability *stability, size_t folds_a_repeat,
                      const struct dictionary *classes, struct arena *arena,
                      struct weight_spread **list);
void stability_free(struct stability *stability);
