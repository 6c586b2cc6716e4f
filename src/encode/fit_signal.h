/* Fitting the transform of signals. It never looks at the labels. */
#pragma once

#include "encode/transform.h"

percep_status fit_signal(struct transformer *base, const struct fitting *fitting,
                         percep_error *error);
/* Refuses data whose rows are not runs of samples. */
percep_status need_samples(const percep_data *data, percep_error *error);
