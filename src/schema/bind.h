/* Finding known columns in a table: those of a model, or of the data set's first file. */
#pragma once

#include "data/data.h"
#include "io/source.h"

/* Makes the source's destinations. */
percep_status bind_columns(struct source *source, percep_error *error);
/* Completes the binding, be its roles known or inferred. `data` learns which cells are copied. */
percep_status bind_finish(struct source *source, percep_data *data, percep_error *error);
/* Names each column in which no category is one that the model knows. */
void warn_of_unmatched(const struct read_summary *summary, size_t rows,
                       const percep_listener *listener);
