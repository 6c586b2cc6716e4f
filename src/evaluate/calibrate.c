/* Probabilities and thresholds, fitted on scores of rows that the scoring model had not seen. */
#include "evaluate/folds.h"
#include "evaluate/train.h"
#include "learn/classes.h"

#include <math.h>

enum { MOST_SCORES = 1 << 22, MOST_NEWTON_STEPS = 100 };

/* Each record is a row's class, its weight, and then its scores. */
enum { RECORD_CLASS, RECORD_WEIGHT, RECORD_SCORES };

struct sample {
    const percep_model *model;
    int32_t *class_of_label;
    size_t outputs, step, seen, rows;
    struct buffer records;
};

static const double *record_of(const struct sample *sample, size_t row) {
    return (const double *)sample->records.bytes + row * (RECORD_SCORES + sample->outputs);
}

static bool is_positive(const struct sample *sample, const double *record) {
    return record[RECORD_CLASS] == (double)sample->model->positive;
}

static percep_status take_fold(void *context, const struct fold_result *result,
                               percep_error *error) {
    struct sample *sample = context;
    if (percep_model_classes(result->model) != percep_model_classes(sample->model))
        return fail(error, PERCEP_BAD_DATA, "calibration needs rows of every class of the model");
    for (size_t i = 0; i < result->rows; i++) {
        if (sample->seen++ % sample->step)
            continue;
        BUFFER_PUSH(&sample->records, double, sample->class_of_label[result->outcomes[i].label]);
        BUFFER_PUSH(&sample->records, double, result->outcomes[i].weight);
        buffer_add(&sample->records, result->scores + i * sample->outputs,
                   sample->outputs * sizeof(double));
        sample->rows++;
    }
    return need_memory(!sample->records.failed, error);
}

/* The log loss, with its derivatives in the slope (a) and the offset (b). */
struct surface {
    double loss, a, b, aa, ab, bb;
};

/* Platt's targets stop short of 0 and 1, so that separable scores give a finite slope. */
static struct surface logistic_surface(const struct sample *sample, double slope, double offset) {
    double counts[2] = {0};
    for (size_t i = 0; i < sample->rows; i++)
        counts[is_positive(sample, record_of(sample, i))]++;
    const double targets[] = {1 / (counts[0] + 2), (counts[1] + 1) / (counts[1] + 2)};
    struct surface at = {0};
    for (size_t i = 0; i < sample->rows; i++) {
        const double *record = record_of(sample, i);
        double score = record[RECORD_SCORES], weight = record[RECORD_WEIGHT];
        double odds = slope * score + offset, target = targets[is_positive(sample, record)];
        double small = exp(-fabs(odds)), p = (odds >= 0 ? 1 : small) / (1 + small);
        double miss = weight * (p - target), bend = weight * p * (1 - p);
        at.loss += weight * (fmax(odds, 0) - target * odds + log1p(small));
        at.a += miss * score;
        at.b += miss;
        at.aa += bend * score * score;
        at.ab += bend * score;
        at.bb += bend;
    }
    return at;
}

static struct surface softmax_surface(const struct sample *sample, double slope, double offset) {
    const double doubt = 1 / ((double)sample->rows + 2);
    struct surface at = {.bb = 1};
    for (size_t i = 0; i < sample->rows; i++) {
        const double *record = record_of(sample, i), *scores = record + RECORD_SCORES;
        double top = scores[sample->model->encoder.kernels->largest(scores, sample->outputs)];
        double sum = 0, first = 0, second = 0, plain = 0;
        for (size_t k = 0; k < sample->outputs; k++) {
            double gap = scores[k] - top, share = exp(slope * gap);
            sum += share;
            first += share * gap;
            second += share * gap * gap;
            plain += gap / (double)sample->outputs;
        }
        double target = (1 - doubt) * (scores[(size_t)record[RECORD_CLASS]] - top) + doubt * plain;
        at.loss += record[RECORD_WEIGHT] * (log(sum) - slope * target);
        at.a += record[RECORD_WEIGHT] * (first / sum - target);
        at.aa += record[RECORD_WEIGHT] * (second / sum - first * first / (sum * sum));
    }
    return at;
}

/* Newton's method, halving each step until it helps. The slope stays positive, so that a higher
 * score never means a lower probability. */
static void fit_probabilities(const struct sample *sample, struct decision *decision) {
    struct surface (*surface)(const struct sample *, double, double) =
        sample->outputs == 1 ? logistic_surface : softmax_surface;
    double size = 0;
    for (size_t i = 0; i < sample->rows; i++)
        size = fmax(size, fabs(record_of(sample, i)[RECORD_SCORES]));
    const double least_slope = 1e-6 / (size > 0 ? size : 1);
    double slope = least_slope, offset = 0, length = 1;
    struct surface at = surface(sample, slope, offset);
    for (int step = 0; step < MOST_NEWTON_STEPS; step++) {
        double down = (at.bb * at.a - at.ab * at.b) / (at.aa * at.bb - at.ab * at.ab);
        down = isfinite(down) ? fmin(down, slope - least_slope) : 0;
        double across = (at.b - at.ab * down) / at.bb;
        if (!(length * (at.a * down + at.b * across) > 1e-12 * at.loss))
            break;
        struct surface next = surface(sample, slope - length * down, offset - length * across);
        if (next.loss < at.loss) {
            slope -= length * down;
            offset -= length * across;
            at = next;
            length = 1;
        } else {
            length /= 2;
        }
    }
    *decision = (struct decision){sample->outputs == 1 ? -offset / slope : 0, slope, 0};
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* A new row falls below the k-th lowest of n scores with probability k / (n + 1). The threshold is
 * the highest for which that stays within what `share` allows. */
static percep_status fit_threshold(const struct sample *sample, bool positive, double share,
                                   struct decision *decision, percep_error *error) {
    double *leads = allocate(sample->rows, sizeof *leads);
    TRY(need_memory(leads, error));
    size_t count = 0;
    for (size_t i = 0; i < sample->rows; i++)
        if (is_positive(sample, record_of(sample, i)) == positive)
            leads[count++] = (positive ? 1 : -1) * record_of(sample, i)[RECORD_SCORES];
    qsort(leads, count, sizeof *leads, ascending);
    size_t rank = MAX(MIN((size_t)((1 - share) * (double)(count + 1) + 1e-9), count), 1);
    /* Just beyond that row, so that rounding in an exported model cannot lose it. */
    double lead =
        leads[rank - 1] - 1e-5 * fmax(fabs(leads[0]), fabs(leads[MAX(count, 1) - 1])) - 1e-30;
    double threshold = positive ? lead : -lead;
    decision->offset += decision->slope * (threshold - decision->threshold);
    decision->threshold = threshold;
    free(leads);
    return PERCEP_OK;
}

static percep_status fit(const struct learning *learning, struct sample *sample,
                         struct decision *decision, percep_error *error) {
    const percep_options *options = learning->options;
    struct folding folding = {*learning, 1, "calibrating", learn_model, take_fold, sample, 0};
    TRY(folding_run(&folding, error));
    if (options->calibrate)
        fit_probabilities(sample, decision);
    if (options->sensitivity == 0 && options->specificity == 0)
        return PERCEP_OK;
    return fit_threshold(sample, options->sensitivity > 0,
                         options->sensitivity + options->specificity, decision, error);
}

percep_status calibrate(const struct learning *learning, percep_model *model, percep_error *error) {
    struct sample sample = {.model = model,
                            .class_of_label =
                                classes_of_labels(learning->view.data, model_classes(model)),
                            .outputs = percep_model_scores(model)};
    TRY(need_memory(sample.class_of_label, error));
    sample.step = learning->view.rows * (RECORD_SCORES + sample.outputs) / MOST_SCORES + 1;
    percep_status status = fit(learning, &sample, &model->decision, error);
    free(sample.class_of_label);
    buffer_free(&sample.records);
    return status;
}
