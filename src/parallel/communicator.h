/* Sharing among the ranks. With one rank, each of these changes nothing. */
#pragma once

#include "base/dictionary.h"

static inline bool communicator_present(const percep_team *communicator) {
    return communicator->size > 1;
}

static inline void communicator_sum(const percep_team *communicator, double *values, size_t count) {
    if (communicator_present(communicator))
        communicator->sum(communicator->context, values, count);
}

size_t communicator_total(const percep_team *communicator, size_t count);
/* Replaces `bytes` with those of every rank, in the order of their ranks. */
percep_status communicator_gather(const percep_team *communicator, struct buffer *bytes,
                                  percep_error *error);
/* Replaces `names` with every rank's, their counts added. */
percep_status communicator_merge_names(const percep_team *communicator, struct dictionary *names,
                                       percep_error *error);
