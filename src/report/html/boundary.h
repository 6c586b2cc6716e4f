/* Two features: the rows as points, on the regions that the model gives each class. */
#pragma once

#include "report/results.h"

/* Writes nothing for any other model. `history` has the epochs to show, and may be empty. */
void page_boundary(const struct evaluation *result, struct buffer history, struct buffer *out);
