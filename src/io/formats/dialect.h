/* Guessing a table's separator, quoting and decimal mark. */
#pragma once

#include "io/formats/sample.h"
#include "io/source.h"

/* `share` is that of the records which the dialect splits into the usual number of cells, or 0 if
 * that number is 1. */
percep_status dialect_guess(struct span start, const char *separator, bool spaces,
                            struct dialect *dialect, double *share, percep_error *error);
/* The decimal mark that the sample's cells use. */
char dialect_point(const struct sample *sample);
/* Refuses an input column whose points could as well mark thousands, as in 950 and 1.250. */
percep_status dialect_check_points(const struct source *source, const struct sample *sample,
                                   percep_error *error);
