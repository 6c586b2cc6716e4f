/* Freund and Schapire's (1999) voted perceptron: every set of weights that training passed through
 * votes, once for each row that it lasted. The model's layer holds the last of them. */
#pragma once

#include "model/model.h"

size_t voter_count(const percep_model *model);
/* Whether the voters have the shape of the model's layer. */
bool voters_fit(const percep_model *model);
/* Makes these weights the latest voter, with no votes yet. */
percep_status voters_add(percep_model *model, const struct layer *layer, percep_error *error);
/* Gives the latest voter one more vote. */
void voters_count_row(percep_model *model);
