/* Refusing a column that cannot be the classes, and taking labels from another file. */
#pragma once

#include "data/data.h"
#include "io/chunk.h"

/* `final` says that `values` has them all. */
percep_status labels_check(const struct source *source, const struct dictionary *values, bool final,
                           percep_error *error);
/* Gives the chunk's rows the labels from `first` on. */
percep_status labels_attach(const struct request *request, const percep_data *labels, size_t first,
                            struct chunk *chunk, percep_error *error);
/* Where a file of labels has a column of 0 and 1 for each class, makes those its classes. */
percep_status labels_from_indicators(percep_data *labels, percep_error *error);
