/* Two features: the rows as points, on the regions that the model gives each class. */
#pragma once

#include "report/results.h"

/* Writes nothing for any other model. `log` has the epochs or steps to show, or is null. */
void page_boundary(const struct evaluation *result, const struct training_log *log,
                   struct buffer *out);
