/* What some linear runs do around every step: exact arithmetic, the pocket, votes and the table of
 * steps. The others skip all this, and most rows with it. */
#pragma once

#include "learn/exact.h"
#include "learn/step_log.h"

struct stepwise {
    bool used, pockets, votes;
    bool owed; /* a row has called for an update that the weights have not had yet */
    struct exact exact;
    struct small_table table;
    struct scored *scored;
    struct unit_values *units;
};

/* Sets `used` if the run needs it. Close it even after a failure. */
percep_status stepwise_open(struct stepwise *stepwise, struct training *training,
                            const struct lazy_weights *lazy, percep_error *error);
void stepwise_close(struct stepwise *stepwise);
/* Takes note of a row's scores, which it first makes exact. */
void stepwise_before(const struct stepwise *stepwise, const struct objective *objective,
                     double *scores);
/* Follows an update of the weights. */
percep_status stepwise_moved(struct stepwise *stepwise, percep_model *model,
                             const struct lazy_weights *lazy, percep_error *error);
/* Follows every row. */
percep_status stepwise_after(const struct stepwise *stepwise, const struct training *training,
                             const struct labelled_batch *labelled, size_t row, bool updated,
                             percep_error *error);
