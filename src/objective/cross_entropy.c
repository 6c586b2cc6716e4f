/* The cross-entropy of a softmax or, unless the classes are learned jointly, of a sigmoid each. */
#include "objective/rule.h"
#include "simd/elementary.h"

static bool is_target(const struct objective *objective, size_t class, size_t output) {
    return class == (objective->outputs == 1 ? objective->positive : output);
}

/* The logarithm of the softmax's denominator. */
static double log_sum(const struct objective *objective, const double *scores) {
    double top = scores[objective->simd->largest(scores, objective->outputs)], sum = 0;
    for (size_t k = 0; k < objective->outputs; k++)
        sum += portable_exp(scores[k] - top);
    return top + portable_log(sum);
}

static double value(const struct objective *objective, const double *scores, size_t class) {
    if (objective->joint)
        return log_sum(objective, scores) - scores[class];
    double sum = 0;
    for (size_t k = 0; k < objective->outputs; k++)
        sum += softplus(is_target(objective, class, k) ? -scores[k] : scores[k]);
    return sum;
}

static size_t updates(struct objective *objective, const struct labelled_batch *batch, size_t row,
                      double *scores, struct update *out) {
    const size_t class = (size_t)batch->classes[row];
    const double rate = objective->rate * (batch->weights ? batch->weights[row] : 1);
    const double total = objective->joint ? log_sum(objective, scores) : 0;
    objective->total += objective->joint ? total - scores[class] : value(objective, scores, class);
    for (size_t k = 0; k < objective->outputs; k++) {
        const double output =
            objective->joint ? portable_exp(scores[k] - total) : sigmoid(scores[k]);
        out[k] = (struct update){k, rate * (is_target(objective, class, k) - output)};
    }
    return objective->outputs;
}

static inline void write_pulls(const struct objective *objective, const int32_t *classes,
                               const double *weights, size_t rows, size_t real_size, void *pulls) {
    const int32_t positive = (int32_t)objective->positive;
    for (size_t i = 0; !weights && i < rows; i++)
        real_set(pulls, real_size, i, classes[i] == positive ? 1 : -1);
    for (size_t i = 0; weights && i < rows; i++)
        real_set(pulls, real_size, i, classes[i] == positive ? weights[i] : -weights[i]);
}

static void errors(const struct objective *objective, const struct labelled_batch *batch,
                   size_t first, const double *scores, const struct units *out, void *losses) {
    const struct simd *simd = objective->simd;
    const size_t real_size = simd->real_size, outputs = objective->outputs;
    const int32_t *classes = batch->classes + first;
    const double *weights = batch->weights ? batch->weights + first : nullptr;
    if (objective->joint) {
        simd->softmax_errors(scores, outputs, classes, weights, out, losses);
    } else if (outputs == 1) {
        if (real_size == sizeof(float))
            write_pulls(objective, classes, weights, out->rows, sizeof(float), out->values);
        else
            write_pulls(objective, classes, weights, out->rows, sizeof(double), out->values);
        simd->sigmoid_errors(scores, out->values, losses, out->rows);
    }
    for (size_t i = 0; !objective->joint && outputs > 1 && i < out->rows; i++) {
        char *row = (char *)out->values + i * out->width * real_size;
        const double weight = weights ? weights[i] : 1;
        double sum = 0;
        const struct list truth =
            batch->lists ? lists_get(batch->lists, first + i) : (struct list){classes + i, 1};
        for (size_t k = 0; k < outputs; k++)
            real_set(row, real_size, k, -weight);
        memset(row + outputs * real_size, 0, (out->width - outputs) * real_size);
        for (size_t j = 0; j < truth.count; j++)
            real_set(row, real_size, (size_t)truth.of[j], weight);
        simd->sigmoid_errors(scores + i * outputs, row, (char *)losses + i * real_size, outputs);
        for (size_t k = 0; k < outputs; k++)
            sum += real_get(losses, real_size, i + k);
        real_set(losses, real_size, i, sum);
    }
}

/* softplus(-s) is softplus(s) - s. */
static double list_value(const struct objective *objective, struct list truth,
                         struct list predicted, const double *scores) {
    double sum = 0;
    for (size_t k = 0; k < objective->outputs; k++)
        sum += softplus(scores[k]);
    for (size_t j = 0; j < truth.count; j++)
        sum -= scores[truth.of[j]];
    return sum;
}

const struct loss cross_entropy_loss = {value, updates, .errors = errors, .list_value = list_value,
                                        .log_odds = true};
