/* Dividing rows into folds that mirror the classes and keep each group whole. */
#pragma once

#include "base/random.h"
#include "data/scan.h"

struct split {
    struct view whole;
    size_t folds;
    size_t units;   /* rows, or groups if there are groups */
    uint32_t *fold; /* per row: its fold plus one, or 0 if it is not in the view */
};

/* Equal folds; fewer than `folds` if there are fewer units. */
percep_status split_folds(struct split *split, struct view view, size_t folds, struct random random,
                          percep_error *error);
/* Two folds, of which fold 0 has about `share` of the rows. */
percep_status split_share(struct split *split, struct view view, double share, struct random random,
                          percep_error *error);
/* The rows inside one fold, or those outside it. Release with view_free. */
percep_status split_view(const struct split *split, size_t fold, bool inside, struct view *view,
                         percep_error *error);
void view_free(struct view *view);
void split_free(struct split *split);
