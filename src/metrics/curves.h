/* The curves of a two-class model, each with a bounded number of points. */
#pragma once

#include "base/arena.h"
#include "metrics/ranking.h"

struct curve {
    size_t count, width; /* points, and numbers in each */
    double *points;
};

/* The last two are empty for a model without probabilities. */
struct evaluation_curves {
    struct curve roc;              /* false and true positive rate */
    struct curve precision_recall; /* recall and precision */
    struct curve calibration; /* mean predicted risk, the share observed, and its 95% interval */
    struct curve decision;    /* a threshold of risk, and the net benefit of the model and of all */
    double prevalence;
};

/* `ranking` is sorted and has both classes. Its rows count for as much as `units` independent ones.
 */
struct evaluation_curves curves_of(const struct ranking *ranking, bool rated, size_t units,
                                   struct arena *arena);

static inline const double *curve_point(const struct curve *curve, size_t index) {
    return curve->points + index * curve->width;
}
