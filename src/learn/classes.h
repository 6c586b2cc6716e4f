/* The classes of a data set: their order, their sizes and their weights. */
#pragma once

#include "data/scan.h"

/* The data's classes in a model's order, each with its number of rows in `view` over all ranks. */
percep_status classes_count(struct view view, const percep_options *settings,
                            struct dictionary *classes, percep_error *error);
/* Refuses rows that are all of one class, or none. */
/* Gives a lone class 0, 1 or -1 its opposite, with no rows. False if out of memory. */
bool classes_add_opposite(struct dictionary *classes);
percep_status classes_need_two(const struct dictionary *classes, percep_error *error);
/* The class that `name` means or, if that is null, the second. */
percep_status classes_positive(const percep_schema *schema, const char *name, size_t *positive,
                               percep_error *error);
/* The class that the option "positive" names; else the event, if the names tell; else the rarer, if
 * a threshold is asked for; else the second. */
percep_status classes_choose_positive(const percep_schema *schema, const percep_data *data,
                                      const percep_options *options, size_t *positive,
                                      percep_error *error);
/* For each of the data's labels, its place in `classes`, or -1. */
int32_t *classes_of_labels(const percep_data *data, const struct dictionary *classes);
/* One weight per class of `schema`, as the option "class-weight" says. */
percep_status classes_weights(const percep_schema *schema, const struct dictionary *counts,
                              const char *option, double *weights, percep_error *error);
