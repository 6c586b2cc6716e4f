/* The columns of a file of sequences, which are all tokens or their tags. */
#pragma once

#include "data/data.h"
#include "io/source.h"

/* Binds the table to the data's schema. The first file of new data makes that schema. */
percep_status bind_sequences(struct source *source, percep_data *data, percep_error *error);
