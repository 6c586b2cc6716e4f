/* How well scores rank positive rows above negative ones: the ROC curve and the area under it. */
#pragma once

#include "metrics/interval.h"

/* Exact up to MOST_RANKED rows. Past that the area comes from a fine histogram, and its variance
 * and the curve from an even sample, so that memory stays bounded. Zeroed means empty. */
struct ranking {
    struct buffer rows;
    size_t seen, thinned; /* one row in 2^thinned is kept */
    double *histogram;
};

bool ranking_add(struct ranking *ranking, double score, bool positive, size_t batch);
/* Fills in the value and its variance. `grouped` says that the batches hold groups. */
bool ranking_area(struct ranking *ranking, bool grouped, struct estimate *area);
/* Pairs of false and true positive rates. Call ranking_area first. */
json_t *ranking_curve(const struct ranking *ranking);
void ranking_free(struct ranking *ranking);
