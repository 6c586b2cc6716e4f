/* Noticing rows in time order, or in runs from one subject or batch. Shuffled folds would test a
 * model on the neighbours of the rows that it learned from. */
#pragma once

#include "data/units.h"

/* Whether units that follow each other tend to share a class, and are also more alike than other
 * units of that class. It takes both for a model to gain from knowing a row's neighbour. */
percep_status neighbours_are_alike(const struct split_units *units, struct view view,
                                   const percep_options *options, bool *alike, percep_error *error);
