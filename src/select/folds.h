/* Training on all folds but one and scoring that one, for each fold, in parallel. */
#pragma once

#include "data/split.h"
#include "learn/learn.h"
#include "metrics/accumulator.h"

struct fold_result {
    const percep_model *model;
    const struct outcome *outcomes;
    const double *scores;
    size_t rows, fold, repeat;
    const struct buffer *shared_scores; /* doubles, before any threshold */
    /* Sets and sequences have no outcomes, and are scored by whoever takes the fold. */
    struct view view;
    const percep_options *options;
    const uint32_t *clusters; /* see struct split */
};

struct fold_plan {
    struct learning learning; /* of all the rows; its log is not used */
    size_t repeats;
    size_t most_folds; /* if not 0, only the first so many are run */
    const char *stage;
    percep_status (*train)(const struct learning *learning, percep_model **model,
                           percep_error *error);
    /* Called for one fold at a time, in order. */
    percep_status (*take)(void *context, const struct fold_result *result, percep_error *error);
    void *context;
    size_t folds; /* set by folds_run: fewer than asked for if there are fewer rows or groups */
    struct split_method method;     /* set by folds_run */
    bool warns;                     /* of what the folds' training warned of, once each */
    const struct view *shared_rows; /* optional: rows for every model to score */
};

percep_status folds_run(struct fold_plan *plan, percep_error *error);
