/* Deciding what each column of a new table is for. */
#pragma once

#include "schema/groups.h"

struct inference {
    struct grouping grouping;
    struct buffer undecided; /* size_t: the columns that only all the rows can show to be useless */
};

/* Makes the data's schema and read summary, the request's advice, and the source's destinations. */
percep_status infer_schema(struct request *request, struct source *source,
                           struct inference *inference, percep_data *data, percep_error *error);
