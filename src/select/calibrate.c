/* Probabilities and thresholds, fitted on scores of rows that the scoring model had not seen. */
#include "select/calibrate.h"

#include "base/sort.h"
#include "learn/classes.h"
#include "select/folds.h"
#include "select/probability.h"
#include "select/relevance.h"

#include <math.h>

enum { MOST_SCORES = 1 << 22 };

static percep_status take_fold(void *context, const struct fold_result *result,
                               percep_error *error) {
    struct calibration_set *set = context;
    if (percep_model_classes(result->model) != percep_model_classes(set->model))
        return fail(error, PERCEP_BAD_DATA, "calibration needs rows of every class of the model");
    for (size_t i = 0; i < result->rows; i++) {
        if (set->seen++ % set->step)
            continue;
        BUFFER_PUSH(&set->records, double, set->class_of_label[result->outcomes[i].label]);
        BUFFER_PUSH(&set->records, double, result->outcomes[i].weight);
        buffer_add(&set->records, result->scores + i * set->outputs, set->outputs * sizeof(double));
        set->rows++;
    }
    return need_memory(!set->records.failed, error);
}

/* A new row falls below the k-th lowest of n scores with probability k / (n + 1). The threshold is
 * the highest for which that stays within what `share` allows. */
static percep_status fit_threshold(const struct calibration_set *set, const percep_options *options,
                                   struct decision *decision, percep_error *error) {
    const bool positive = options->sensitivity > 0;
    const double share = positive ? options->sensitivity : options->specificity;
    double *margins = allocate(set->rows, sizeof *margins);
    TRY(need_memory(margins, error));
    size_t count = 0;
    for (size_t i = 0; i < set->rows; i++)
        if (is_positive(set, record_of(set, i)) == positive)
            margins[count++] = (positive ? 1 : -1) * record_of(set, i)[RECORD_SCORES];
    qsort(margins, count, sizeof *margins, doubles_ascending);
    size_t rank = MIN((size_t)((1 - share) * (double)(count + 1) + 1e-9), count);
    if (!rank)
        warn_user(&options->listener,
                  "%zu %s rows are too few for that %s: the threshold takes them all in, and "
                  "can be expected to reach %zu%% on new rows",
                  count, positive ? "positive" : "negative",
                  positive ? "sensitivity" : "specificity", 100 * count / (count + 1));
    rank = MAX(rank, 1);
    /* Just beyond that row, so that rounding in an exported model cannot lose it. */
    double margin =
        margins[rank - 1] - 1e-5 * fmax(fabs(margins[0]), fabs(margins[MAX(count, 1) - 1])) - 1e-30;
    double threshold = positive ? margin : -margin;
    decision->offset += decision->slope * (threshold - decision->threshold);
    decision->threshold = threshold;
    free(margins);
    return PERCEP_OK;
}

static percep_status fit(const struct learning *learning, struct calibration_set *set,
                         percep_model *model, percep_error *error) {
    const percep_options *options = learning->options;
    struct fold_plan plan = {.learning = *learning,
                             .repeats = 1,
                             .stage = "calibrating",
                             .train = learn_selected,
                             .take = take_fold,
                             .context = set};
    TRY(folds_run(&plan, error));
    if (options->calibrate)
        TRY(fit_probabilities(set, model, error));
    if (options->sensitivity == 0 && options->specificity == 0)
        return PERCEP_OK;
    return fit_threshold(set, options, &model->decision, error);
}

percep_status calibrate(const struct learning *learning, percep_model *model, percep_error *error) {
    struct calibration_set set = {.model = model,
                                  .class_of_label =
                                      classes_of_labels(learning->view.data, model_classes(model)),
                                  .outputs = percep_model_scores(model)};
    TRY(need_memory(set.class_of_label, error));
    set.step = learning->view.rows * (RECORD_SCORES + set.outputs) / MOST_SCORES + 1;
    percep_status status = fit(learning, &set, model, error);
    free(set.class_of_label);
    buffer_free(&set.records);
    return status;
}
