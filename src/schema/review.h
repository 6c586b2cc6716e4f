/* Leaving out the columns that only the whole data set shows to be of no use. */
#pragma once

#include "data/data.h"

/* A textbook run takes its numbers as they are, a column of ones included. */
bool takes_constants(const percep_options *options);
/* Puts the number of inputs of each kind in the read summary. */
void summarise_columns(percep_data *data);
/* Leaves out those of the `columns`, a size_t each, that are empty, constant or identifiers. */
percep_status review_columns(percep_data *data, const percep_options *options,
                             const struct buffer *columns, percep_error *error);
