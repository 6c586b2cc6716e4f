/* Settling the role of each column, once all the rows are read. */
#pragma once

#include "schema/infer.h"

/* Recasts the rows if the request is `reviewed`, and completes the read summary. */
percep_status review_columns(const struct request *request, const struct inference *inference,
                             percep_data *data, percep_error *error);
