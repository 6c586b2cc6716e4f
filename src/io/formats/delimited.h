/* Parsing records of delimited cells. */
#pragma once

#include "io/cells.h"
#include "io/row.h"

/* Prepares a chunk, and puts the cursor at its start. */
percep_status delimited_begin(struct chunk *chunk, struct cursor *cursor, percep_error *error);
/* Gives a row that has begun the cells of the cursor's record. */
percep_status delimited_take(struct row *row, const struct dialect *dialect, struct cursor *cursor,
                             percep_error *error);
/* Makes a row of each record. `header` is a line that must not come again, or empty. */
percep_status delimited_parse(const struct source *source, struct chunk *chunk,
                              const struct dialect *dialect, struct span header,
                              percep_error *error);
