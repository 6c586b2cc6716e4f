/* What all the rows show each column of a new table to be. */
#pragma once

#include "schema/identifiers.h"
#include "schema/infer.h"

struct verdict {
    struct origin origin; /* where the column is now */
    enum role role;
    const char *reason; /* why it is no input, or null */
    struct range range;
    size_t groups; /* that it would make, or 0 */
    bool by_stem, leaks;
};

/* Fills one for each column of the data's schema, whose `origin` and `role` are set. At most one
 * becomes the group. */
percep_status verdicts_reach(const struct request *request, const struct inference *inference,
                             const percep_data *data, struct verdict *verdicts,
                             percep_error *error);
