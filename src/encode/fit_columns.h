/* The statistics of dense columns, and the scaling that follows from them. */
#pragma once

#include "encode/number_scaler.h"

percep_status fit_columns(struct number_scaler *scaler, const struct fitting *fitting,
                          percep_error *error);
