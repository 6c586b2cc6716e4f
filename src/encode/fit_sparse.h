/* Decides which sparse numbers get a dense column, and scales the others. */
#pragma once

#include "encode/number_scaler.h"

percep_status fit_sparse(struct number_scaler *scaler, const struct fitting *fitting,
                         percep_error *error);
