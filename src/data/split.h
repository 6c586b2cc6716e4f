/* Dividing rows so that those held out tell nothing about the rest. Every split, be it for
 * cross-validation, early stopping or a threshold, is made here. */
#pragma once

#include "base/random.h"
#include "data/scan.h"

/* How rows were divided, and why. */
struct split_method {
    int kind;      /* a SPLIT_ constant, never SPLIT_AUTO */
    bool alike;    /* blocks were chosen because neighbouring rows are alike */
    bool by_class; /* each class has blocks of its own, as some are not spread over the rows */
    size_t copies; /* rows that were kept with an earlier row that they repeat */
    size_t units;  /* groups if there are groups, else rows that are no copies */
};

struct split {
    struct view whole;
    struct split_method method;
    size_t folds;
    bool only_earlier; /* a fold is tested on a model of the rows before it */
    /* Per row: its fold plus one, or 0 if it is not in the view. With `only_earlier`, FOLD_NEVER
     * for the earliest rows, which are only trained on. */
    uint32_t *fold;
    /* Per row: a number that it shares with the rows on which its errors may depend. null if those
     * are just its group. */
    uint32_t *cluster;
};

#define FOLD_NEVER UINT32_MAX

/* Equal folds; fewer than `folds` if there are fewer units. The options "split" and "time" apply.
 * The caller frees the split, even after a failure. */
percep_status split_folds(struct split *split, struct view view, const percep_options *options,
                          size_t folds, struct random random, percep_error *error);
/* Two folds, of which fold 0 has about `share` of the rows: the latest, unless they are shuffled.
 */
percep_status split_share(struct split *split, struct view view, const percep_options *options,
                          double share, struct random random, percep_error *error);
/* The rows inside one fold, or those to train on for it. Release with view_free. */
percep_status split_view(const struct split *split, size_t fold, bool inside, struct view *view,
                         percep_error *error);
/* Tells of what was decided for the user. */
void split_tell(const struct split *split, const percep_listener *listener);
void view_free(struct view *view);
void split_free(struct split *split);
