/* Gives a place and a scale to the sparse numbers that later rows are the first to have. */
#pragma once

#include "encode/number_scaler.h"

/* New dense columns are left for fit_columns to measure. */
percep_status grow_sparse(struct number_scaler *scaler, const struct fitting *fitting,
                          percep_error *error);
