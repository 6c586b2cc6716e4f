/* Gallant's (1990) pocket, checked at the start and after each update. A table that is too large
 * for that has it checked after each epoch, by the epoch loop. */
#pragma once

#include "learn/lazy_weights.h"
#include "learn/small_table.h"

bool pocket_checks_updates(const struct training *training);
/* Pockets the present weights if they get fewer rows wrong than any before. */
percep_status pocket_check(percep_model *model, const struct lazy_weights *lazy,
                           const struct small_table *table, struct scored *scored,
                           percep_error *error);
