#include "select/stacking.h"

#include <math.h>

/* The mean over the rows of the loss, and of its first two derivatives in the weights. */
struct slopes {
    double loss, first[MOST_STACKED], second[MOST_STACKED][MOST_STACKED];
};

static double score_at(const struct stack *stack, size_t model, size_t row, size_t class) {
    return stack->outputs > 1 ? stack->scores[model][row * stack->outputs + class]
                              : (double)class * stack->scores[model][row];
}

static double blend_at(const struct stack *stack, const double *weights, size_t row, size_t class) {
    double sum = 0;
    for (size_t m = 0; m < stack->models; m++)
        sum += weights[m] * score_at(stack, m, row, class);
    return sum;
}

static struct slopes row_slopes(const struct stack *stack, const double *weights, size_t row) {
    const size_t classes = MAX(stack->outputs, 2), truth = stack->truth[row].class;
    struct slopes own = {};
    double top = -INFINITY, total = 0;
    for (size_t k = 0; k < classes; k++)
        top = fmax(top, blend_at(stack, weights, row, k));
    for (size_t k = 0; k < classes; k++) {
        const double odds = exp(blend_at(stack, weights, row, k) - top);
        total += odds;
        for (size_t a = 0; a < stack->models; a++) {
            own.first[a] += odds * score_at(stack, a, row, k);
            for (size_t b = 0; b < stack->models; b++)
                own.second[a][b] += odds * score_at(stack, a, row, k) * score_at(stack, b, row, k);
        }
    }
    own.loss = log(total) + top - blend_at(stack, weights, row, truth);
    for (size_t a = 0; a < stack->models; a++)
        for (size_t b = 0; b < stack->models; b++)
            own.second[a][b] = (own.second[a][b] - own.first[a] * own.first[b] / total) / total;
    for (size_t a = 0; a < stack->models; a++)
        own.first[a] = own.first[a] / total - score_at(stack, a, row, truth);
    return own;
}

static struct slopes mean_slopes(const struct stack *stack, const double *weights, double *gaps,
                                 double sign) {
    struct slopes mean = {};
    double total = 0;
    for (size_t row = 0; row < stack->rows; row++)
        total += stack->truth[row].weight;
    for (size_t row = 0; row < stack->rows; row++) {
        const struct slopes own = row_slopes(stack, weights, row);
        const double share = stack->truth[row].weight / total;
        mean.loss += share * own.loss;
        if (gaps)
            gaps[row] += sign * own.loss * share * (double)stack->rows;
        for (size_t a = 0; a < stack->models; a++) {
            mean.first[a] += share * own.first[a];
            for (size_t b = 0; b < stack->models; b++)
                mean.second[a][b] += share * own.second[a][b];
        }
    }
    return mean;
}

double stack_loss(const struct stack *stack, const double *weights, double *gaps, double sign) {
    return mean_slopes(stack, weights, gaps, sign).loss;
}

/* Newton's method, with each step found a coordinate at a time so that no weight goes below 0. A
 * prior draws the weights toward the plain mean, which few rows can hardly improve on. */
void stack_fit(const struct stack *stack, double *weights) {
    enum { STEPS = 8, SWEEPS = 200 };
    const double deviation = 0.3, longest_step = 0.3,
                 prior = 1 / (deviation * deviation * (double)stack->rows);
    bool open[MOST_STACKED] = {};
    double count = 0;
    for (size_t m = 0; m < stack->models; m++) {
        open[m] = weights[m] > 0;
        count += open[m];
    }
    for (size_t step = 0; step < STEPS; step++) {
        const struct slopes slopes = mean_slopes(stack, weights, nullptr, 0);
        double moves[MOST_STACKED] = {};
        for (size_t sweep = 0; sweep < SWEEPS * stack->models; sweep++) {
            const size_t a = sweep % stack->models;
            if (!open[a])
                continue;
            double slope = slopes.first[a] + prior * (weights[a] + moves[a] - 1 / count);
            for (size_t b = 0; b < stack->models; b++)
                slope += slopes.second[a][b] * moves[b];
            moves[a] = fmin(fmax(moves[a] - slope / (slopes.second[a][a] + prior),
                                 -fmin(weights[a], longest_step)),
                            longest_step);
        }
        for (size_t m = 0; m < stack->models; m++)
            weights[m] += moves[m];
    }
}
