/* Finding the columns that a user names. */
#pragma once

#include "config/options.h"

/* For looking up many names. Set `names` and zero the rest. */
struct name_index {
    const struct dictionary *names;
    struct dictionary folded; /* made at the first name that is not found as it is */
    struct buffer key;        /* has failed if memory ran out */
};

/* By exact name or else, if that leaves no doubt, whatever the case. NONE if there is none. */
size_t name_index_find(struct name_index *index, struct span name);
/* Fails if memory ran out during a search. */
percep_status name_index_close(struct name_index *index, percep_error *error);
/* The same search without memory, and so for the case of ASCII letters only. Takes linear time. */
size_t column_named(const struct dictionary *names, struct span name);
/* One column, by name or by number from 1. */
percep_status select_column(const struct dictionary *names, const char *option, struct span text,
                            size_t *column, percep_error *error);
/* Appends a size_t for each column in a list with commas and ranges. `list` may be null. */
percep_status select_columns(const struct dictionary *names, const char *option, const char *list,
                             struct buffer *columns, percep_error *error);
/* For each column, the enum role that the options give it, or NO_ROLE. */
percep_status select_roles(const struct dictionary *names, const percep_options *options,
                           uint8_t *roles, percep_error *error);

enum { NO_ROLE = 255 };
