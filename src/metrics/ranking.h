/* How well scores rank positive rows above negative ones: the ROC curve and the area under it. */
#pragma once

#include "metrics/interval.h"

/* Points on a curve are a step apart, along a path of length 2. */
enum { CURVE_STEPS = 200, MOST_CURVE_POINTS = 2 * CURVE_STEPS + 3 };

/* Exact up to MOST_RANKED rows. Past that the area comes from a fine histogram, and its variance
 * and the curve from an even sample, so that memory stays bounded. Zeroed means empty. */
struct ranking {
    struct buffer rows;
    size_t seen, thinned; /* one row in 2^thinned is kept */
    double *histogram;
};

bool ranking_add(struct ranking *ranking, double score, bool positive, size_t batch);
/* Call this after the last row, and before the two below. False if there is no memory. */
bool ranking_sort(struct ranking *ranking);
/* Fills in the value and its variance. `grouped` says that the batches hold groups. */
void ranking_area(const struct ranking *ranking, bool grouped, struct estimate *area);
/* Writes pairs of false and true positive rates, and returns how many. */
size_t ranking_curve(const struct ranking *ranking, double (*points)[2]);
void ranking_free(struct ranking *ranking);
