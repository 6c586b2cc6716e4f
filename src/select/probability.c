#include "select/probability.h"

#include <math.h>

#include "simd/elementary.h"

enum { MOST_STEPS = 100 };

/* The log loss at a slope and offsets, with its first and second derivatives. */
struct surface {
    double loss;
    struct axis {
        double at, gradient, curvature;
        double mixed; /* of an offset: the derivative in it and in the slope */
        double move;  /* Newton's step */
    } slope, *offsets;
};

/* Platt's targets stop short of 0 and 1, so that separable scores give a finite slope. */
static void add_logistic(const struct calibration_set *set, struct surface *surface) {
    double counts[2] = {};
    for (size_t i = 0; i < set->rows; i++)
        counts[is_positive(set, record_of(set, i))]++;
    const double targets[] = {1 / (counts[0] + 2), (counts[1] + 1) / (counts[1] + 2)};
    struct axis *slope = &surface->slope, *offset = surface->offsets;
    for (size_t i = 0; i < set->rows; i++) {
        const double *record = record_of(set, i);
        double score = record[RECORD_SCORES], weight = record[RECORD_WEIGHT];
        double odds = slope->at * score + offset->at, target = targets[is_positive(set, record)];
        double small = portable_exp(-fabs(odds)), p = (odds >= 0 ? 1 : small) / (1 + small);
        double miss = weight * (p - target), curvature = weight * p * (1 - p);
        surface->loss += weight * (fmax(odds, 0) - target * odds + portable_log(1 + small));
        slope->gradient += miss * score;
        slope->curvature += curvature * score * score;
        offset->gradient += miss;
        offset->curvature += curvature;
        offset->mixed += curvature * score;
    }
}

/* The offsets' second derivatives in each other are left out. Doubling each one's own makes up for
 * them: it bounds the true curvature, at a cost linear in the classes. */
static void add_softmax_row(const struct calibration_set *set, const double *record, double *shares,
                            struct surface *surface) {
    const size_t classes = set->outputs;
    const double *scores = record + RECORD_SCORES, weight = record[RECORD_WEIGHT];
    const double doubt = 1 / ((double)set->rows + 2);
    double top = -INFINITY, sum = 0, mean = 0;
    for (size_t k = 0; k < classes; k++) {
        shares[k] = surface->slope.at * scores[k] + surface->offsets[k].at;
        top = MAX(top, shares[k]);
    }
    surface->loss += weight * (1 - doubt) * (top - shares[(size_t)record[RECORD_CLASS]]);
    for (size_t k = 0; k < classes; k++) {
        surface->loss += weight * doubt / (double)classes * (top - shares[k]);
        shares[k] = portable_exp(shares[k] - top);
        sum += shares[k];
        mean += shares[k] * scores[k];
    }
    surface->loss += weight * portable_log(sum);
    for (size_t k = 0; k < classes; k++) {
        double p = shares[k] / sum, gap = scores[k] - mean / sum;
        double target = doubt / (double)classes + (1 - doubt) * ((double)k == record[RECORD_CLASS]);
        surface->slope.gradient += weight * (p - target) * gap;
        surface->slope.curvature += weight * p * gap * gap;
        surface->offsets[k].gradient += weight * (p - target);
        surface->offsets[k].curvature += 2 * weight * p * (1 - p);
        surface->offsets[k].mixed += weight * p * gap;
    }
}

/* A standard normal prior keeps the offset of a class with few rows near 0. */
static void add_softmax(const struct calibration_set *set, double *shares,
                        struct surface *surface) {
    double row_weight = 0;
    for (size_t i = 0; i < set->rows; i++) {
        add_softmax_row(set, record_of(set, i), shares, surface);
        row_weight += record_of(set, i)[RECORD_WEIGHT] / (double)set->rows;
    }
    for (struct axis *axis = surface->offsets; axis < surface->offsets + set->outputs; axis++) {
        surface->loss += row_weight * axis->at * axis->at / 2;
        axis->gradient += row_weight * axis->at;
        axis->curvature += row_weight;
    }
}

/* Measures the surface `length` steps on from another place. */
static void measure(const struct calibration_set *set, const struct surface *from, double length,
                    double *shares, struct surface *to) {
    to->loss = 0;
    to->slope = (struct axis){.at = from->slope.at - length * from->slope.move};
    for (size_t k = 0; k < set->outputs; k++)
        to->offsets[k] = (struct axis){.at = from->offsets[k].at - length * from->offsets[k].move};
    if (set->outputs == 1)
        add_logistic(set, to);
    else
        add_softmax(set, shares, to);
}

/* Sets each move, and returns how fast the loss falls along them. */
static double newton_step(struct surface *surface, size_t outputs, double least_slope) {
    struct axis *slope = &surface->slope, *const end = surface->offsets + outputs;
    double gradient = slope->gradient, curvature = slope->curvature;
    for (const struct axis *offset = surface->offsets; offset < end; offset++) {
        gradient -= offset->mixed * offset->gradient / offset->curvature;
        curvature -= offset->mixed * offset->mixed / offset->curvature;
    }
    slope->move = curvature > 0 ? fmin(gradient / curvature, slope->at - least_slope) : 0;
    double fall = slope->gradient * slope->move;
    for (struct axis *offset = surface->offsets; offset < end; offset++) {
        offset->move = (offset->gradient - offset->mixed * slope->move) / offset->curvature;
        fall += offset->gradient * offset->move;
    }
    return fall;
}

/* Newton's method, halving each step until it helps. The slope stays positive, so that a higher
 * score never means a lower probability. */
static struct surface descend(const struct calibration_set *set, struct axis *axes,
                              double *shares) {
    double size = 0, length = 1;
    for (size_t i = 0; i < set->rows; i++)
        size = fmax(size, fabs(record_of(set, i)[RECORD_SCORES]));
    const double least_slope = 1e-4 / (size > 0 ? size : 1);
    struct surface here = {.offsets = axes};
    struct surface next = {.slope.at = least_slope, .offsets = axes + set->outputs};
    measure(set, &next, 0, shares, &here);
    for (int step = 0; step < MOST_STEPS; step++) {
        if (!(length * newton_step(&here, set->outputs, least_slope) > 1e-7 * here.loss))
            break;
        measure(set, &here, length, shares, &next);
        length /= 2;
        if (next.loss < here.loss) {
            struct surface old = here;
            here = next;
            next = old;
            length = 1;
        }
    }
    return here;
}

percep_status fit_probabilities(const struct calibration_set *set, percep_model *model,
                                percep_error *error) {
    struct axis *axes = nullptr;
    double *shares = nullptr;
    bool ready = NEW(axes, 2 * set->outputs) && NEW(shares, set->outputs);
    if (ready) {
        struct surface best = descend(set, axes, shares);
        model->decision = (struct decision){.slope = best.slope.at};
        if (set->outputs == 1)
            model->decision.threshold = -best.offsets->at / best.slope.at;
        for (size_t k = 0; set->outputs > 1 && k < set->outputs; k++)
            model->layers[model->depth - 1].bias[k] += best.offsets[k].at / best.slope.at;
    }
    free(axes);
    free(shares);
    return need_memory(ready, error);
}
