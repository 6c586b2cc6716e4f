/* Finding the columns that a user names. */
#pragma once

#include "base/options.h"

/* By exact name or else, if that leaves no doubt, whatever the case. NONE if there is none. */
size_t column_named(const struct dictionary *names, struct span name);
/* One column, by name or by number from 1. */
percep_status select_column(const struct dictionary *names, const char *option, struct span text,
                            size_t *column, percep_error *error);
/* Appends a size_t for each column in a list with commas and ranges. `list` may be NULL. */
percep_status select_columns(const struct dictionary *names, const char *option, const char *list,
                             struct buffer *columns, percep_error *error);
/* For each column, the enum role that the options give it, or NO_ROLE. */
percep_status select_roles(const struct dictionary *names, const percep_options *options,
                           uint8_t *roles, percep_error *error);

enum { NO_ROLE = 255 };
