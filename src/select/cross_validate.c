#include "learn/classes.h"
#include "select/folds.h"
#include "select/score_variance.h"
#include "select/stability.h"
#include "select/train.h"

struct validation {
    const percep_data *data;
    struct tally tally;
    struct stability stability;
    struct score_variance score_variance;
    json_t *fold_accuracy;
};

static percep_status take_fold(void *context, const struct fold_result *result,
                               percep_error *error) {
    struct validation *job = context;
    const size_t outputs = percep_model_scores(result->model);
    if (!job->tally.known)
        TRY(tally_open(&job->tally, result->model, NULL, error));
    size_t right = 0;
    for (size_t i = 0; i < result->rows; i++) {
        struct outcome outcome = result->outcomes[i];
        TRY(tally_add(&job->tally, result->model, job->data, outcome, result->scores + i * outputs,
                      error));
        right +=
            ((size_t *)job->tally.class_of_label.bytes)[outcome.label] == (size_t)outcome.predicted;
    }
    json_push(&job->fold_accuracy, json_finite((double)right / (double)result->rows));
    TRY(score_variance_add(&job->score_variance, (const double *)result->probe_scores->bytes,
                           result->probe_scores->size / sizeof(double), outputs, error));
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
                              percep_report **report, percep_error *error) {
    double began = seconds_now();
    struct folding folding = {.learning = {view_of(job->data), options, NULL, NULL},
                              .repeats = options->repeats,
                              .stage = "cross-validating",
                              .train = train_model,
                              .take = take_fold,
                              .context = job,
                              .probe = &job->score_variance.probe};
    TRY(check_classes(job->data, options, error));
    TRY(score_variance_open(&job->score_variance, job->data, error));
    TRY(folding_run(&folding, error));
    job->tally.excess = score_variance_excess(&job->score_variance, folding.folds);
    json_t *root = tally_metrics(&job->tally, job->data, options->repeats, options->plots);
    json_put(&root, "folds", json_count(folding.folds));
    json_put(&root, "repeats", json_count(options->repeats));
    json_put(&root, "fold_accuracy", json_incref(job->fold_accuracy));
    json_put(&root, "stability", stability_list(&job->stability, &job->tally.classes));
    json_put(&root, "seconds", json_real(seconds_now() - began));
    return report_new(PERCEP_CROSS_VALIDATE, root, report, error);
}

percep_status percep_cross_validate(const percep_data *data, const percep_options *options,
                                    percep_report **report, percep_error *error) {
    percep_options settings = *options_or_default(options, &(percep_options){0});
    settings.task = PERCEP_CROSS_VALIDATE;
    *report = NULL;
    struct validation job = {.data = data, .fold_accuracy = json_array()};
    percep_status status = validate(&job, &settings, report, error);
    tally_free(&job.tally);
    stability_free(&job.stability);
    score_variance_free(&job.score_variance);
    json_decref(job.fold_accuracy);
    return status;
}
