/* The hinge loss max(0, margin - t * s). With a margin of 0 it is the perceptron criterion. */
#include "base/decimal.h"
#include "objective/rule.h"

#include <math.h>

static double value(const struct objective *objective, const double *scores, size_t class) {
    const double margin = objective->margin;
    if (objective->outputs == 1)
        return MAX(0, margin - (class == objective->positive ? scores[0] : -scores[0]));
    double sum = 0, rival = -INFINITY;
    for (size_t k = 0; k < objective->outputs; k++) {
        sum += MAX(0, margin - (k == class ? scores[k] : -scores[k]));
        rival = k != class && scores[k] > rival ? scores[k] : rival;
    }
    return objective->joint ? MAX(0, margin - (scores[class] - rival)) : sum;
}

static inline double step_of(struct objective *objective, const struct labelled_batch *batch,
                             size_t row, double margin, bool mistaken) {
    if (!(margin <= objective->margin))
        return 0;
    struct update_input input = {margin, mistaken, objective->margin, objective->rate, 0};
    if (objective->rule->needs_norm)
        input.squared_norm = (objective->simd->squared_norm(batch->tile, row) + objective->bias) *
                             (objective->joint ? 2 : 1);
    objective->total += objective->margin - margin;
    return objective->rule->step(&input) *
           (batch->weights ? batch->weights[row] * objective->weight_scale : 1);
}

static size_t updates(struct objective *objective, const struct labelled_batch *batch, size_t row,
                      double *scores, struct update *out) {
    static const double signs[] = {-1, 1};
    const size_t class = (size_t)batch->classes[row], outputs = objective->outputs;
    if (objective->joint) {
        const double own = scores[class];
        scores[class] = -INFINITY;
        const size_t rival = objective->simd->largest(scores, outputs);
        double margin = own - scores[rival];
        if (objective->score_scale > 0)
            margin = decimal_round(margin, objective->score_scale);
        const double step =
            step_of(objective, batch, row, margin, margin < 0 || (margin == 0 && rival < class));
        out[0] = (struct update){class, step};
        out[1] = (struct update){rival, -step};
        return step != 0 ? 2 : 0;
    }
    size_t count = 0;
    for (size_t k = 0; k < outputs; k++) {
        const bool positive = class == (outputs == 1 ? objective->positive : k);
        const double target = signs[positive];
        if (target * scores[k] > objective->margin)
            continue;
        out[count] = (struct update){k, target * step_of(objective, batch, row, target * scores[k],
                                                         (scores[k] >= 0) != positive)};
        count += out[count].step != 0;
    }
    return count;
}

const struct loss hinge_loss = {value, updates, .flat_past_margin = true};
