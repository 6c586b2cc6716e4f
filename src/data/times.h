/* The time column, as numbers that put the rows in order. */
#pragma once

#include "data/scan.h"

/* Writes one for each row of the view, at the row's number. */
percep_status times_read(struct view view, const percep_options *options, double *times,
                         percep_error *error);
