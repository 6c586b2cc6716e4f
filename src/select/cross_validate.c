#include "select/cross_validate.h"

#include "learn/classes.h"
#include "select/folds.h"
#include "select/score_variance.h"
#include "select/train.h"

struct validation {
    const percep_data *data;
    struct accumulator state;
    struct stability stability;
    struct score_variance score_variance;
    struct buffer fold_accuracy; /* doubles */
};

static percep_status take_fold(void *context, const struct fold_result *result,
                               percep_error *error) {
    struct validation *job = context;
    const size_t outputs = percep_model_scores(result->model);
    if (!job->state.known)
        TRY(accumulator_open(&job->state, result->model, NULL, error));
    size_t right = 0;
    for (size_t i = 0; i < result->rows; i++) {
        struct outcome outcome = result->outcomes[i];
        TRY(accumulator_add(&job->state, result->model, job->data, outcome,
                            result->scores + i * outputs, error));
        right +=
            ((size_t *)job->state.class_of_label.bytes)[outcome.label] == (size_t)outcome.predicted;
    }
    BUFFER_PUSH(&job->fold_accuracy, double, (double)right / (double)result->rows);
    TRY(score_variance_add(&job->score_variance, (const double *)result->shared_scores->bytes,
                           result->shared_scores->size / sizeof(double), outputs, error));
    return stability_add(&job->stability, result->model, error);
}

static percep_status check_classes(const percep_data *data, const percep_options *options,
                                   percep_error *error) {
    struct dictionary classes = {0};
    percep_status status = classes_count(view_of(data), options, &classes, error);
    if (status == PERCEP_OK)
        status = classes_need_two(&classes, error);
    dictionary_free(&classes);
    return status;
}

static percep_status validate(struct validation *job, const percep_options *options,
                              struct arena *arena, struct cross_validation *result,
                              percep_error *error) {
    double began = seconds_now();
    struct fold_plan plan = {.learning = {view_of(job->data), options, NULL, NULL},
                             .repeats = options->repeats,
                             .stage = "cross-validating",
                             .train = train_model,
                             .take = take_fold,
                             .warns = options->listener.notice,
                             .context = job,
                             .shared_rows = &job->score_variance.shared_rows};
    TRY(check_classes(job->data, options, error));
    TRY(score_variance_open(&job->score_variance, job->data, error));
    TRY(folds_run(&plan, error));
    job->state.excess = score_variance_excess(&job->score_variance, plan.folds);
    TRY(need_memory(!job->fold_accuracy.failed, error));
    result->evaluation = evaluation_of(&job->state, options->repeats, options->plots, arena);
    result->evaluation.folds = plan.folds;
    result->fold_count = job->fold_accuracy.size / sizeof(double);
    result->fold_accuracy =
        arena_keep(arena, duplicate(job->fold_accuracy.bytes, result->fold_count, sizeof(double)));
    result->stability_count =
        stability_list(&job->stability, &job->state.classes, arena, &result->stability);
    result->seconds = seconds_now() - began;
    return need_memory(!arena->failed, error);
}

percep_status cross_validate(const percep_data *data, const percep_options *options,
                             struct arena *arena, struct cross_validation *result,
                             percep_error *error) {
    percep_options settings = *options;
    settings.task = PERCEP_CROSS_VALIDATE;
    struct validation job = {.data = data};
    percep_status status = validate(&job, &settings, arena, result, error);
    accumulator_free(&job.state);
    stability_free(&job.stability);
    score_variance_free(&job.score_variance);
    buffer_free(&job.fold_accuracy);
    return status;
}
