/* How much each weight of a linear model varies from fold to fold. */
#pragma once

#include "model/model.h"

/* Zeroed means empty. */
struct stability {
    struct dictionary names; /* of the features; a fold may lack some levels */
    struct buffer spreads;   /* per feature and output */
    size_t folds, outputs;
};

percep_status stability_add(struct stability *stability, const percep_model *model,
                            percep_error *error);
/* One entry per weight, the most influential first. */
json_t *stability_list(const struct stability *stability, const struct dictionary *classes);
void stability_free(struct stability *stability);
