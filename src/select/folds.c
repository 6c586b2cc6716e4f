#include "select/folds.h"

#include "data/split.h"

#include <stdatomic.h>

enum { MOST_WARNINGS = 10 };

struct repetition {
    const struct fold_plan *plan;
    struct split split;
    size_t repeat, cores, workers;
    atomic_bool cancelled;
    struct fold_scratch {
        struct repetition *run;
        size_t worker, fold;
        percep_model *model;
        struct buffer outcomes, scores, shared_scores;
        struct buffer warnings; /* a NUL after each */
    } scratch[MOST_WORKERS];
    struct dictionary warned, topics; /* of all folds */
};

/* Only the calling thread may use the caller's listener. The others learn from it when to stop. */
static bool forward_progress(void *context, const char *stage, double done) {
    const struct fold_scratch *scratch = context;
    struct repetition *run = scratch->run;
    const struct fold_plan *plan = run->plan;
    double folds = (double)run->split.folds;
    done = ((double)run->repeat + (double)scratch->fold / folds) / (double)plan->repeats;
    if (!scratch->worker &&
        report_progress(&plan->learning.options->listener, plan->stage, done, nullptr))
        run->cancelled = true;
    return !run->cancelled;
}

static void keep_warning(void *context, bool warning, const char *message) {
    if (warning)
        buffer_add(&((struct fold_scratch *)context)->warnings, message, strlen(message) + 1);
}

/* Folds differ in their figures, which follow a colon. */
static percep_status merge_warnings(struct repetition *run, const struct buffer *warnings,
                                    percep_error *error) {
    for (struct span rest = {warnings->bytes, warnings->size}; rest.size;) {
        struct span message = span_take(&rest, '\0'), figures = message;
        const size_t known = run->topics.size,
                     topic = dictionary_add(&run->topics, span_take(&figures, ':'), 1);
        TRY(need_memory(topic < known ||
                            (topic == known && dictionary_add(&run->warned, message, 1) != NONE),
                        error));
    }
    return need_memory(!warnings->failed, error);
}

static percep_status keep_outcomes(void *context, size_t worker, const struct rows *rows,
                                   const struct scored *scored, percep_error *error) {
    struct fold_scratch *scratch = context;
    struct outcome *outcomes = buffer_extend(&scratch->outcomes, rows->count * sizeof *outcomes);
    const uint32_t *clusters = scratch->run->split.cluster;
    for (size_t i = 0; outcomes && i < rows->count; i++) {
        outcomes[i] = outcome_of(rows, i, scored);
        outcomes[i].unit = clusters ? clusters[outcomes[i].row] : outcomes[i].unit;
        outcomes[i].clustered |= clusters != nullptr;
    }
    buffer_add(&scratch->scores, scored->scores,
               rows->count * percep_model_scores(scratch->model) * sizeof(double));
    return need_memory(outcomes && !scratch->scores.failed, error);
}

static percep_status keep_shared(void *context, size_t worker, const struct rows *rows,
                                 const struct scored *scored, percep_error *error) {
    struct fold_scratch *scratch = context;
    for (size_t i = 0; i < rows->count * percep_model_scores(scratch->model); i++)
        BUFFER_PUSH(&scratch->shared_scores, double,
                    scored->scores[i] + scratch->model->decision.threshold);
    return need_memory(!scratch->shared_scores.failed, error);
}

static percep_status score_shared(struct scoring scoring, const struct view *shared_rows,
                                  percep_error *error) {
    scoring.view = *shared_rows;
    scoring.commit = keep_shared;
    return scoring_run(&scoring, error);
}

/* Folds run in waves, and the last may be short, which leaves more cores for each of its folds. */
static size_t threads_of(const struct repetition *run, size_t fold) {
    size_t wave_start = fold / run->workers * run->workers;
    return run->cores / MIN(run->workers, run->split.folds - wave_start);
}

static percep_status work(void *context, size_t worker, size_t fold, percep_error *error) {
    struct repetition *run = context;
    struct fold_scratch *scratch = &run->scratch[worker];
    percep_model_free(scratch->model);
    *scratch = (struct fold_scratch){run,
                                     worker,
                                     fold,
                                     nullptr,
                                     scratch->outcomes,
                                     scratch->scores,
                                     scratch->shared_scores,
                                     scratch->warnings};
    scratch->warnings.size = scratch->outcomes.size = scratch->scores.size =
        scratch->shared_scores.size = 0;

    percep_options options = *run->plan->learning.options;
    options.listener = (percep_listener){.context = scratch,
                                         .notice = run->plan->warns ? keep_warning : nullptr,
                                         .progress = forward_progress};
    options.threads = threads_of(run, fold);
    struct learning learning = {.options = &options, .start = run->plan->learning.start};
    struct scoring scoring = {.options = &options, .context = scratch, .commit = keep_outcomes};
    percep_status status = split_view(&run->split, fold, false, &learning.view, error);
    if (status == PERCEP_OK)
        status = run->plan->train(&learning, &scratch->model, error);
    if (status == PERCEP_OK)
        status = split_view(&run->split, fold, true, &scoring.view, error);
    scoring.model = scratch->model;
    if (status == PERCEP_OK && model_target(scratch->model) == TARGET_CLASS)
        status = scoring_run(&scoring, error);
    if (status == PERCEP_OK && run->plan->shared_rows)
        status = score_shared(scoring, run->plan->shared_rows, error);
    view_free(&learning.view);
    view_free(&scoring.view);
    if (status == PERCEP_BAD_DATA)
        error_prefix(error, "without fold %zu of %zu", fold + 1, run->split.folds);
    return status;
}

static percep_status commit(void *context, size_t worker, size_t fold, percep_error *error) {
    struct repetition *run = context;
    const struct fold_scratch *scratch = &run->scratch[worker];
    TRY(merge_warnings(run, &scratch->warnings, error));
    struct fold_result result = {scratch->model,
                                 (const struct outcome *)scratch->outcomes.bytes,
                                 (const double *)scratch->scores.bytes,
                                 scratch->outcomes.size / sizeof(struct outcome),
                                 fold,
                                 run->repeat,
                                 &scratch->shared_scores,
                                 .clusters = run->split.cluster};
    if (model_target(scratch->model) == TARGET_CLASS)
        return run->plan->take(run->plan->context, &result, error);
    percep_options options = *run->plan->learning.options;
    options.listener = (percep_listener){};
    options.threads = threads_of(run, fold);
    result.options = &options;
    percep_status status = split_view(&run->split, fold, true, &result.view, error);
    if (status == PERCEP_OK)
        status = run->plan->take(run->plan->context, &result, error);
    view_free(&result.view);
    return status;
}

static percep_status run_repetition(struct repetition *run, percep_error *error) {
    enum { WORK_PER_BYTE = 100 }; /* about the folds times the epochs */
    const percep_options *options = run->plan->learning.options;
    struct view view = run->plan->learning.view;
    TRY(split_folds(&run->split, view, options, options->folds,
                    random_stream(options->seed, RANDOM_FOLDS, run->repeat), error));
    if (run->split.folds < 2)
        return fail(error, PERCEP_BAD_DATA, "folds need at least two %s",
                    view.data->groups.size ? "groups" : "rows");
    if (!run->repeat)
        split_tell(&run->split, &options->listener);
    run->cores = pipeline_workers(options->threads, view.data->bytes * WORK_PER_BYTE);
    run->workers = MIN(run->cores, run->split.folds);
    struct pipeline pipeline = {
        .context = run,
        .workers = run->workers,
        .pieces = MIN(run->split.folds, run->plan->most_folds ? run->plan->most_folds : NONE),
        .work = work,
        .commit = commit};
    return pipeline_run(&pipeline, error);
}

percep_status folds_run(struct fold_plan *plan, percep_error *error) {
    struct repetition run = {.plan = plan};
    percep_status status = PERCEP_OK;
    for (; status == PERCEP_OK && run.repeat < plan->repeats; run.repeat++) {
        status = run_repetition(&run, error);
        plan->folds = run.split.folds;
        plan->method = run.split.method;
        split_free(&run.split);
    }
    for (size_t i = 0; status == PERCEP_OK && i < MIN(run.warned.size, MOST_WARNINGS); i++)
        warn_user(&plan->learning.options->listener, "%s", dictionary_name(&run.warned, i));
    dictionary_free(&run.warned);
    dictionary_free(&run.topics);
    for (size_t i = 0; i < MOST_WORKERS; i++) {
        buffer_free(&run.scratch[i].warnings);
        percep_model_free(run.scratch[i].model);
        buffer_free(&run.scratch[i].outcomes);
        buffer_free(&run.scratch[i].scores);
        buffer_free(&run.scratch[i].shared_scores);
    }
    return status;
}
