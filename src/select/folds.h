/* Training on all folds but one and scoring that one, for each fold, in parallel. */
#pragma once

#include "learn/learn.h"
#include "metrics/tally.h"

struct fold_result {
    const percep_model *model;
    const struct outcome *outcomes;
    const double *scores;
    size_t rows;
    const struct buffer *probe_scores; /* doubles, before any threshold */
};

struct folding {
    struct learning learning; /* of all the rows; its report is not used */
    size_t repeats;
    const char *stage;
    percep_status (*train)(const struct learning *learning, percep_model **model,
                           percep_error *error);
    /* Called for one fold at a time, in order. */
    percep_status (*take)(void *context, const struct fold_result *result, percep_error *error);
    void *context;
    size_t folds; /* set by folding_run: fewer than asked for if there are fewer rows or groups */
    const struct view *probe; /* optional: rows for every model to score */
};

percep_status folding_run(struct folding *folding, percep_error *error);
