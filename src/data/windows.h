/* Cutting a continuous recording, with a sample a row and a channel a column, into signals. */
#pragma once

#include "data/data.h"

/* Replaces the rows with windows of `data->schema.window` rows. `file_ends` has, for each file, the
 * number of rows up to its end. */
percep_status data_cut_windows(percep_data *data, const struct buffer *file_ends,
                               percep_error *error);
