/* Finding rows that are copies of others. A model that has learned one copy knows the rest. */
#pragma once

#include "data/scan.h"

/* Sets `*original` to null if there are none. Otherwise it has, for each row of the data, the
 * number plus one of the earlier row that it copies, or 0. Rows that merely coincide, as in a table
 * of a few categories, are no copies. `labels` has one for each row. */
percep_status copies_find(struct view view, const percep_options *options, const int32_t *labels,
                          uint32_t **original, percep_error *error);
