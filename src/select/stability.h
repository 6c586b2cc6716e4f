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
    const char *feature, *class; /* the class is NULL if there is one score */
    double mean, deviation;
    double same_sign; /* the share of folds that agree with the mean */
    double strength;  /* the mean on the encoded scale, where weights can be compared */
};

percep_status stability_add(struct stability *stability, const percep_model *model,
                            percep_error *error);
/* Lists the most influential weights, strongest first, and returns how many. */
size_t stability_list(const struct stability *stability, const struct dictionary *classes,
                      struct arena *arena, struct weight_spread **list);
void stability_free(struct stability *stability);
