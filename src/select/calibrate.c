/* Probabilities and thresholds, fitted on scores of rows that the scoring model had not seen. */
#include "base/sort.h"
#include "learn/classes.h"
#include "select/folds.h"
#include "select/probability.h"
#include "select/train.h"

#include <math.h>

enum { MOST_SCORES = 1 << 22 };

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

/* A new row falls below the k-th lowest of n scores with probability k / (n + 1). The threshold is
 * the highest for which that stays within what `share` allows. */
static percep_status fit_threshold(const struct sample *sample, const percep_options *options,
                                   struct decision *decision, percep_error *error) {
    const bool positive = options->sensitivity > 0;
    const double share = positive ? options->sensitivity : options->specificity;
    double *leads = allocate(sample->rows, sizeof *leads);
    TRY(need_memory(leads, error));
    size_t count = 0;
    for (size_t i = 0; i < sample->rows; i++)
        if (is_positive(sample, record_of(sample, i)) == positive)
            leads[count++] = (positive ? 1 : -1) * record_of(sample, i)[RECORD_SCORES];
    qsort(leads, count, sizeof *leads, doubles_ascending);
    size_t rank = MIN((size_t)((1 - share) * (double)(count + 1) + 1e-9), count);
    if (!rank)
        warn_user(&options->listener,
                  "%zu %s rows are too few for that %s: the threshold takes them all in, and "
                  "can be expected to reach %zu%% on new rows",
                  count, positive ? "positive" : "negative",
                  positive ? "sensitivity" : "specificity", 100 * count / (count + 1));
    rank = MAX(rank, 1);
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
                         percep_model *model, percep_error *error) {
    const percep_options *options = learning->options;
    struct folding folding = {.learning = *learning,
                              .repeats = 1,
                              .stage = "calibrating",
                              .train = learn_model,
                              .take = take_fold,
                              .context = sample};
    TRY(folding_run(&folding, error));
    if (options->calibrate)
        TRY(fit_probabilities(sample, model, error));
    if (options->sensitivity == 0 && options->specificity == 0)
        return PERCEP_OK;
    return fit_threshold(sample, options, &model->decision, error);
}

percep_status calibrate(const struct learning *learning, percep_model *model, percep_error *error) {
    struct sample sample = {.model = model,
                            .class_of_label =
                                classes_of_labels(learning->view.data, model_classes(model)),
                            .outputs = percep_model_scores(model)};
    TRY(need_memory(sample.class_of_label, error));
    sample.step = learning->view.rows * (RECORD_SCORES + sample.outputs) / MOST_SCORES + 1;
    percep_status status = fit(learning, &sample, model, error);
    free(sample.class_of_label);
    buffer_free(&sample.records);
    return status;
}
