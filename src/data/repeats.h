/* An index may come twice in a row of a caller's sparse matrix, and its values then add up. */
#pragma once

#include "data/block.h"

/* Scores are the same either way, but the statistics behind the scaling are not. If any index is
 * repeated, this replaces the block's numbers with a copy in which none is. */
percep_status repeats_merge(struct block *block, percep_error *error);
