/* How much a model depends on which rows it was trained on.
 *
 * In cross-validation each row tests one model and trains the others, so the rows' errors are
 * correlated, and intervals that take them as independent are too narrow (Bates, Hastie and
 * Tibshirani, 2021). The variance left out is nil for a model that other rows would not change,
 * and about as large again for one that is all noise. */
#pragma once

#include "data/scan.h"

/* Every fold's model scores the same few rows. Zeroed means empty. */
struct score_variance {
    struct view shared_rows;
    size_t models, count, outputs;
    struct score_moments {
        double mean, deviations; /* over the models; the second is a sum of squares */
    } *scores;
};

percep_status score_variance_open(struct score_variance *variance, const percep_data *data,
                                  percep_error *error);
/* `scores` has `outputs` numbers for each shared row, and `count` in all. */
percep_status score_variance_add(struct score_variance *variance, const double *scores,
                                 size_t count, size_t outputs, percep_error *error);
/* The share, from 0 to 1, by which to raise the variance of a metric. */
double score_variance_excess(const struct score_variance *variance, size_t folds);
void score_variance_free(struct score_variance *variance);
