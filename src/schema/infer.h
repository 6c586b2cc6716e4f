/* What each column of a new table is for, by its first rows. review.h has the last word. */
#pragma once

#include "schema/groups.h"

/* What the first rows showed of a column. */
struct finding {
    const char *reason;   /* to leave it out, or null */
    bool given, declared; /* its role by an option; as a category by its format */
    bool named;           /* like an identifier */
};

struct inference {
    struct grouping grouping;
    struct buffer findings; /* one for each column */
    struct buffer wordy; /* a byte for each column, if an earlier try met words among its numbers */
    char point;
};

/* A textbook run takes its numbers as they are, a column of ones included. */
bool takes_constants(const percep_options *options);
void inference_free(struct inference *inference);

/* Makes the data's schema and read summary, the request's advice, and the source's destinations. */
percep_status infer_schema(struct request *request, struct source *source,
                           struct inference *inference, percep_data *data, percep_error *error);
