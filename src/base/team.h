/* Sharing among the processes of a team. With no team, each of these changes nothing. */
#pragma once

#include "base/dictionary.h"

static inline bool team_present(const percep_team *team) {
    return team->size > 1;
}

static inline void team_sum(const percep_team *team, double *values, size_t count) {
    if (team_present(team))
        team->sum(team->context, values, count);
}

size_t team_total(const percep_team *team, size_t count);
/* Replaces `bytes` with those of every member, in the order of their ranks. */
percep_status team_gather(const percep_team *team, struct buffer *bytes, percep_error *error);
/* Replaces `names` with every member's, their counts added. */
percep_status team_merge_names(const percep_team *team, struct dictionary *names,
                               percep_error *error);
