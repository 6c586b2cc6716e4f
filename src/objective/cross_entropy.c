/* The cross-entropy of a logistic unit or, with more than two classes, of a softmax. */
#include "objective/objective.h"

#include <math.h>

static double value(const struct objective *objective, const double *scores, size_t class) {
    if (objective->outputs == 1) {
        const double margin = class == objective->positive ? scores[0] : -scores[0];
        return fmax(-margin, 0) + log1p(exp(-fabs(margin)));
    }
    double top = scores[objective->simd->largest(scores, objective->outputs)], sum = 0;
    for (size_t k = 0; k < objective->outputs; k++)
        sum += exp(scores[k] - top);
    return top - scores[class] + log(sum);
}

const struct loss cross_entropy_loss = {.value = value};
