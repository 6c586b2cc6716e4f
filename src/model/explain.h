/* What each input column adds to a linear model's score, beside an average training row. */
#pragma once

#include "base/sort.h"
#include "model/score.h"

/* Zeroed means closed. */
struct explainer {
    const percep_model *model;
    struct batch_encoder encoder;
    size_t inputs, *input_of; /* for each dense column, then each slot */
    double *means;            /* of each input's part in each score */
    struct dictionary names;
};

percep_status explainer_open(struct explainer *explainer, const percep_model *model,
                             const percep_data *data, size_t workers, percep_error *error);
/* For a row that `encoder` has just encoded, lists up to `most` inputs that move one score most,
 * and returns how many. `amounts` is zeroed room for each input, and is left so. */
size_t explain_row(const struct explainer *explainer, size_t worker, size_t row, size_t output,
                   double *amounts, struct sparse_entry *top, size_t most);
void explainer_close(struct explainer *explainer);
