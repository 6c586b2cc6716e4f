/* Finding known columns in a table: those of a model, or of the data set's first file. */
#pragma once

#include "io/source.h"

/* Makes the source's destinations. */
percep_status bind_columns(struct source *source, percep_error *error);
/* Completes the binding, be its roles known or inferred. `copied` gains the names in --copy. */
percep_status bind_finish(struct source *source, struct dictionary *copied, percep_error *error);
