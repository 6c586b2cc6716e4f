/* A linear model's weights in the units of the raw inputs. */
#pragma once

#include "model/model.h"

struct raw_weights {
    struct buffer list;
    const struct feature *features;
    size_t count, outputs;
    double *weights; /* outputs by features */
    double *bias;
};

/* With `all`, lists those of percep_model_features. Otherwise adds the indicators of missing
 * numbers, and leaves out n-grams and the indices that an indexed file never had. */
percep_status raw_weights_of(const percep_model *model, bool all, struct raw_weights *raw,
                             percep_error *error);
void raw_weights_free(struct raw_weights *raw);
/* For each number, then each category, then each text: its place among all inputs, in the order of
 * the columns. null if there is no memory. */
size_t *input_places(const percep_schema *schema);
