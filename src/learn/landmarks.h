/* Choosing a kernel's landmarks and width, and measuring every training row against them. */
#pragma once

#include "learn/learn.h"

/* Zeroed at first. Arrays are in the working precision. */
struct landmarks {
    struct kernel kernel;
    void *points;              /* the landmarks again, one after another */
    struct units similarities; /* of each training row to each landmark */
    int32_t *classes;          /* of those rows */
    double *weights;
};

/* Draws `count` rows, through the encoder of `base`. With `centres`, each landmark is instead the
 * mean of a row and its neighbours, so that none gives a row away. */
percep_status landmarks_choose(struct landmarks *landmarks, struct view view,
                               const percep_model *base, const percep_options *settings,
                               size_t count, bool centres, percep_error *error);
/* Their similarities to each other. The caller frees the values, which are null if out of memory.
 */
struct units landmarks_gram(const struct landmarks *landmarks, const struct simd *simd);
/* Fills in the last three members. */
percep_status landmarks_measure(struct landmarks *landmarks, struct view view,
                                const percep_model *base, const percep_options *settings,
                                percep_error *error);
void landmarks_free(struct landmarks *landmarks);
