/* Which attributes of an ARFF file are the labels of a set. */
#pragma once

#include "io/source.h"

/* Fills the table's `label_columns`, as MEKA's "-C N" in the relation's name or Mulan's XML file
 * beside the data says. `binary` has a byte for each attribute: whether it is {0,1}. */
percep_status find_label_attributes(struct source *source, struct span relation, const char *binary,
                                    percep_error *error);
