/* A spreadsheet's last row may sum the others, and would pass for one of them. It shows by a word
 * such as "Total" that no other row has, or by a label that is the sum of the other labels. */
#pragma once

#include "io/chunk.h"
#include "schema/spelling.h"

/* Of one file. Starts zeroed. */
struct totals {
    size_t words;
    size_t line; /* 0 unless the last row so far is a total */
};

/* Looks at a chunk once it has the data's codes and row numbers. */
void totals_watch(struct totals *totals, const struct source *source,
                  const struct spelling *spellings, const struct chunk *chunk);
percep_status totals_refuse(const struct totals *totals, const struct source *source,
                            percep_error *error);
