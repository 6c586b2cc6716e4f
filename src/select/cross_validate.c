#include "select/cross_validate.h"

#include "learn/classes.h"
#include "learn/settings.h"
#include "select/folds.h"
#include "select/score_variance.h"
#include "select/train.h"

struct validation {
    const percep_data *data;
    struct accumulator state;
    struct stability stability;
    struct score_variance score_variance;
    struct score_moments called_positive; /* the share of the shared rows, over the folds */
    struct buffer fold_accuracy;          /* doubles */
    struct subgroups subgroups;
    size_t *subgroup_of; /* for each row; null if there are none */
    struct arena *arena;
    struct held_out_prediction *predictions; /* null, or a place for each row of each repeat */
};

static percep_status note_cells(void *context, size_t worker, const struct rows *rows,
                                percep_error *error) {
    struct validation *job = context;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = block_row_number(rows->block, rows->index[i]),
                     copies = job->data->copied.size;
        if (job->subgroup_of)
            TRY(subgroups_find(&job->subgroups, job->data, rows->block, rows->index[i],
                               &job->subgroup_of[row], error));
        if (!job->predictions || !copies ||
            !ARENA_NEW(job->arena, job->predictions[row].copied, copies))
            continue;
        for (size_t j = 0; j < copies; j++)
            job->predictions[row].copied[j] =
                arena_text(job->arena, data_cell(job->data, rows->block, rows->index[i], j + 1));
    }
    return PERCEP_OK;
}

static percep_status open_rows(struct validation *job, const percep_options *options,
                               percep_error *error) {
    const percep_data *data = job->data;
    TRY(need_memory((!options->predictions ||
                     ARENA_NEW(job->arena, job->predictions, data->rows * options->repeats)) &&
                        (!data->subgroup_cell || NEW(job->subgroup_of, data->rows)),
                    error));
    struct scan scan = scan_plan(view_of(data), options, "profiling", 0);
    scan.context = job;
    scan.commit = note_cells;
    return data->copied.size ? scan_run(&scan, error) : PERCEP_OK;
}

static void keep_predictions(struct validation *job, const struct fold_result *result) {
    const size_t outputs = percep_model_scores(result->model),
                 classes = percep_model_classes(result->model);
    const struct names labels = arena_names(job->arena, &job->data->schema.classes);
    double *numbers = nullptr;
    ARENA_NEW(job->arena, numbers, result->rows * (outputs + classes));
    for (size_t i = 0; !job->arena->failed && i < result->rows; i++, numbers += outputs + classes) {
        const struct outcome *outcome = &result->outcomes[i];
        double *probabilities = result->model->decision.slope > 0 ? numbers + outputs : nullptr;
        memcpy(numbers, result->scores + i * outputs, outputs * sizeof *numbers);
        if (probabilities)
            model_probabilities(result->model, numbers, probabilities);
        job->predictions[result->repeat * job->data->rows + outcome->row] =
            (struct held_out_prediction){read_summary_row(job->data->read_summary, outcome->row),
                                         result->fold,
                                         result->repeat,
                                         labels.of[outcome->label],
                                         (size_t)outcome->predicted,
                                         job->predictions[outcome->row].copied,
                                         numbers,
                                         probabilities};
    }
}

static void note_share_called(struct validation *job, const struct fold_result *result) {
    const size_t count = result->shared_scores->size / sizeof(double);
    double share = 0;
    for (size_t i = 0; i < count; i++)
        share += (((const double *)result->shared_scores->bytes)[i] >=
                  result->model->decision.threshold) /
                 (double)count;
    const double gap = share - job->called_positive.mean;
    job->called_positive.mean += gap / (double)job->score_variance.models;
    job->called_positive.deviations += gap * (share - job->called_positive.mean);
}

static percep_status take_fold(void *context, const struct fold_result *result,
                               percep_error *error) {
    struct validation *job = context;
    const size_t outputs = percep_model_scores(result->model);
    if (!job->state.known)
        TRY(accumulator_open(&job->state, result->model, nullptr, error));
    size_t right = 0;
    for (size_t i = 0; i < result->rows; i++) {
        struct outcome outcome = result->outcomes[i];
        TRY(accumulator_add(&job->state, result->model, job->data, outcome,
                            result->scores + i * outputs, error));
        if (job->subgroup_of)
            TRY(subgroups_add(&job->subgroups, job->subgroup_of[outcome.row], &job->state,
                              result->model, job->data, outcome, result->scores + i * outputs,
                              error));
        right +=
            ((size_t *)job->state.class_of_label.bytes)[outcome.label] == (size_t)outcome.predicted;
    }
    if (job->predictions)
        keep_predictions(job, result);
    BUFFER_PUSH(&job->fold_accuracy, double, (double)right / (double)result->rows);
    TRY(score_variance_add(&job->score_variance, (const double *)result->shared_scores->bytes,
                           result->shared_scores->size / sizeof(double), outputs, error));
    if (outputs == 1)
        note_share_called(job, result);
    return stability_add(&job->stability, result->model, error);
}

static percep_status check_classes(const percep_data *data, const percep_options *options,
                                   percep_error *error) {
    struct dictionary classes = {};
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
    struct fold_plan plan = {.learning = {.view = view_of(job->data), .options = options},
                             .repeats = options->repeats,
                             .stage = "cross-validating",
                             .train = train_model,
                             .take = take_fold,
                             .warns = options->listener.notice,
                             .context = job,
                             .shared_rows = &job->score_variance.shared_rows};
    TRY(check_classes(job->data, options, error));
    TRY(score_variance_open(&job->score_variance, job->data, error));
    TRY(open_rows(job, options, error));
    TRY(folds_run(&plan, error));
    job->state.excess = score_variance_excess(&job->score_variance, plan.folds);
    /* A model that is mostly noise may lean to either class, and the one from all the rows to
     * another than its folds'. */
    job->state.threshold_variance = job->state.excess * job->state.excess *
                                    job->called_positive.deviations * (double)(plan.folds - 1) /
                                    (double)job->score_variance.models;
    TRY(need_memory(!job->fold_accuracy.failed, error));
    result->evaluation = evaluation_of(&job->state, options->repeats, options->plots, arena);
    result->evaluation.folds = plan.folds;
    result->evaluation.groups = job->data->groups.size ? plan.method.units : 0;
    evaluation_add_subgroups(&result->evaluation, &job->subgroups, job->data, job->state.excess,
                             arena);
    result->method = plan.method;
    result->predictions = job->predictions;
    result->scores = options->scores ? scores_for(TARGET_CLASS, job->state.known) : 0;
    result->copied = arena_names(arena, &job->data->copied);
    for (size_t i = 0; job->predictions && i < job->data->rows * options->repeats; i++)
        if (job->predictions[i].label)
            job->predictions[result->prediction_count++] = job->predictions[i];
    result->fold_count = job->fold_accuracy.size / sizeof(double);
    result->fold_accuracy =
        arena_keep(arena, duplicate(job->fold_accuracy.bytes, result->fold_count, sizeof(double)));
    result->stability_count =
        stability_list(&job->stability, plan.folds, &job->state.classes, arena, &result->stability);
    result->seconds = seconds_now() - began;
    return need_memory(!arena->failed, error);
}

static percep_status take_lists(void *context, const struct fold_result *result,
                                percep_error *error) {
    return list_counts_add(context, result->model, result->view, result->clusters, result->options,
                           error);
}

static percep_status validate_lists(const percep_data *data, const percep_options *options,
                                    struct arena *arena, struct cross_validation *result,
                                    percep_error *error) {
    const double began = seconds_now();
    struct list_counts counts = {};
    struct fold_plan plan = {.learning = {.view = view_of(data), .options = options},
                             .repeats = options->repeats,
                             .stage = "cross-validating",
                             .train = train_model,
                             .take = take_lists,
                             .warns = options->listener.notice,
                             .context = &counts};
    TRY(settings_check_target(options, data->schema.target, error));
    TRY(check_classes(data, options, error));
    const percep_status status = folds_run(&plan, error);
    if (status == PERCEP_OK)
        result->evaluation = evaluation_of_lists(&counts, options->repeats, arena);
    result->evaluation.folds = plan.folds;
    result->evaluation.groups = data->groups.size ? plan.method.units : 0;
    result->method = plan.method;
    result->seconds = seconds_now() - began;
    list_counts_free(&counts);
    return status;
}

percep_status cross_validate(const percep_data *data, const percep_options *options,
                             struct arena *arena, struct cross_validation *result,
                             percep_error *error) {
    percep_options settings = *options;
    settings.task = PERCEP_CROSS_VALIDATE;
    if (data->schema.target != TARGET_CLASS)
        return validate_lists(data, &settings, arena, result, error);
    struct validation job = {.data = data, .arena = arena};
    percep_status status = validate(&job, &settings, arena, result, error);
    accumulator_free(&job.state);
    subgroups_free(&job.subgroups);
    free(job.subgroup_of);
    stability_free(&job.stability);
    score_variance_free(&job.score_variance);
    buffer_free(&job.fold_accuracy);
    return status;
}
