/* Guessing what a column holds, from its name, its declaration and its profile. */
#pragma once

#include "io/table.h"

/* Any kind but constant. `marks` is the option "missing". */
enum kind guess_kind(const struct table *table, size_t column, const char *marks);
/* The same from the values alone, for a column whose name is no identifier's. */
enum kind kind_of_values(const struct column_profile *profile, struct span name, char point,
                         const char *marks);
/* The same from a column's levels, with their counts. */
enum kind kind_of_levels(const struct dictionary *levels, struct span name, char point,
                         const char *marks);
