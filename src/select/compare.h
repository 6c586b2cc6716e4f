/* Several learners, cross-validated on the same folds. */
#pragma once

#include "select/cross_validate.h"

struct comparison {
    const char *ranked_by; /* the name of a metric */
    const char *fallback;  /* for learners that lack it */
    size_t count, best;
    struct learner_result {
        const char *name;
        struct names command; /* the words that train it */
        struct cross_validation validation;
        bool tied; /* these rows cannot tell it from the best */
    } *learners;
};

percep_status compare_learners(const percep_data *data, const percep_options *options,
                               struct arena *arena, struct comparison *result, percep_error *error);
/* The metric that a learner is ranked by. */
struct metric_value comparison_score(const struct comparison *comparison, size_t learner);
