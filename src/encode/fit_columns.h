/* The scaling of dense columns. */
#pragma once

#include "encode/number_scaler.h"

/* Also goes on from what the scaler holds of earlier rows. A column that it does not hold yet was 0
 * in all of those. */
percep_status fit_columns(struct number_scaler *scaler, const struct fitting *fitting,
                          percep_error *error);
