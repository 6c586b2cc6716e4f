/* How well scores rank positive rows above negative ones. */
#pragma once

#include "metrics/interval.h"

struct ranked {
    double score; /* the log odds, if the model gives probabilities */
    uint32_t batch, positive;
};

/* Exact up to MOST_RANKED rows. Past that the two areas come from a fine histogram, and all else
 * from an even sample, so that memory stays bounded. Zeroed means empty. */
struct ranking {
    struct buffer rows;
    size_t seen, thinned; /* one row in 2^thinned is kept */
    double *histogram;
};

/* A figure with each batch left out, and then with none. */
typedef double jackknifed[BATCHES + 1];

static inline const struct ranked *ranking_rows(const struct ranking *ranking) {
    return (const struct ranked *)ranking->rows.bytes;
}

static inline size_t ranking_count(const struct ranking *ranking) {
    return ranking->rows.size / sizeof(struct ranked);
}

bool ranking_add(struct ranking *ranking, double score, bool positive, size_t batch);
/* Puts the lowest score first. Call it after the last row. False if there is no memory. */
bool ranking_sort(struct ranking *ranking);
/* The areas under the ROC and the precision-recall curve. */
void ranking_auc(const struct ranking *ranking, jackknifed auc);
void ranking_average_precision(const struct ranking *ranking, jackknifed precision);
void ranking_free(struct ranking *ranking);
