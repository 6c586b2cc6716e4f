#include "select/folds.h"

#include "data/split.h"

#include <stdatomic.h>

struct round {
    const struct folding *folding;
    struct split split;
    size_t repeat, cores, workers;
    atomic_bool cancelled;
    struct fold_scratch {
        struct round *round;
        size_t worker, fold;
        percep_model *model;
        struct buffer outcomes, scores, probe_scores;
    } scratch[MOST_WORKERS];
};

/* Only the calling thread may use the caller's listener. The others learn from it when to stop. */
static bool forward_progress(void *context, const char *stage, double done) {
    const struct fold_scratch *scratch = context;
    struct round *round = scratch->round;
    const struct folding *folding = round->folding;
    double folds = (double)round->split.folds;
    done = ((double)round->repeat + (double)scratch->fold / folds) / (double)folding->repeats;
    if (!scratch->worker &&
        report_progress(&folding->learning.options->listener, folding->stage, done, NULL))
        round->cancelled = true;
    return !round->cancelled;
}

static percep_status keep_outcomes(void *context, size_t worker, const struct rows *rows,
                                   const struct scored *scored, percep_error *error) {
    struct fold_scratch *scratch = context;
    struct outcome *outcomes = buffer_extend(&scratch->outcomes, rows->count * sizeof *outcomes);
    for (size_t i = 0; outcomes && i < rows->count; i++)
        outcomes[i] = outcome_of(rows, i, scored);
    buffer_add(&scratch->scores, scored->scores,
               rows->count * percep_model_scores(scratch->model) * sizeof(double));
    return need_memory(outcomes && !scratch->scores.failed, error);
}

static percep_status keep_probe(void *context, size_t worker, const struct rows *rows,
                                const struct scored *scored, percep_error *error) {
    struct fold_scratch *scratch = context;
    for (size_t i = 0; i < rows->count * percep_model_scores(scratch->model); i++)
        BUFFER_PUSH(&scratch->probe_scores, double,
                    scored->scores[i] + scratch->model->decision.threshold);
    return need_memory(!scratch->probe_scores.failed, error);
}

static percep_status score_probe(struct scoring scoring, const struct view *probe,
                                 percep_error *error) {
    scoring.view = *probe;
    scoring.commit = keep_probe;
    return scoring_run(&scoring, error);
}

/* Folds run in waves, and the last may be short, which leaves more cores for each of its folds. */
static size_t threads_of(const struct round *round, size_t fold) {
    size_t wave_start = fold / round->workers * round->workers;
    return round->cores / MIN(round->workers, round->split.folds - wave_start);
}

static percep_status work(void *context, size_t worker, size_t fold, percep_error *error) {
    struct round *round = context;
    struct fold_scratch *scratch = &round->scratch[worker];
    percep_model_free(scratch->model);
    *scratch = (struct fold_scratch){
        round, worker, fold, NULL, scratch->outcomes, scratch->scores, scratch->probe_scores};
    scratch->outcomes.size = scratch->scores.size = scratch->probe_scores.size = 0;

    percep_options options = *round->folding->learning.options;
    options.listener = (percep_listener){.context = scratch, .progress = forward_progress};
    options.threads = threads_of(round, fold);
    struct learning learning = {.options = &options, .start = round->folding->learning.start};
    struct scoring scoring = {.options = &options, .context = scratch, .commit = keep_outcomes};
    percep_status status = split_view(&round->split, fold, false, &learning.view, error);
    if (status == PERCEP_OK)
        status = round->folding->train(&learning, &scratch->model, error);
    if (status == PERCEP_OK)
        status = split_view(&round->split, fold, true, &scoring.view, error);
    scoring.model = scratch->model;
    if (status == PERCEP_OK)
        status = scoring_run(&scoring, error);
    if (status == PERCEP_OK && round->folding->probe)
        status = score_probe(scoring, round->folding->probe, error);
    view_free(&learning.view);
    view_free(&scoring.view);
    if (status == PERCEP_BAD_DATA)
        error_prefix(error, "without fold %zu of %zu", fold + 1, round->split.folds);
    return status;
}

static percep_status commit(void *context, size_t worker, size_t fold, percep_error *error) {
    const struct round *round = context;
    const struct fold_scratch *scratch = &round->scratch[worker];
    struct fold_result result = {scratch->model, (const struct outcome *)scratch->outcomes.bytes,
                                 (const double *)scratch->scores.bytes,
                                 scratch->outcomes.size / sizeof(struct outcome),
                                 &scratch->probe_scores};
    return round->folding->take(round->folding->context, &result, error);
}

static percep_status run_round(struct round *round, percep_error *error) {
    enum { WORK_PER_BYTE = 100 }; /* about the folds times the epochs */
    const percep_options *options = round->folding->learning.options;
    struct view view = round->folding->learning.view;
    TRY(split_folds(&round->split, view, options->folds,
                    random_stream(options->seed, RANDOM_FOLDS, round->repeat), error));
    if (round->split.folds < 2)
        return fail(error, PERCEP_BAD_DATA, "folds need at least two %s",
                    view.data->groups.size ? "groups" : "rows");
    round->cores = pipeline_workers(options->threads, view.data->bytes * WORK_PER_BYTE);
    round->workers = MIN(round->cores, round->split.folds);
    struct pipeline pipeline = {.context = round,
                                .workers = round->workers,
                                .pieces = round->split.folds,
                                .work = work,
                                .commit = commit};
    return pipeline_run(&pipeline, error);
}

percep_status folding_run(struct folding *folding, percep_error *error) {
    struct round round = {.folding = folding};
    percep_status status = PERCEP_OK;
    for (; status == PERCEP_OK && round.repeat < folding->repeats; round.repeat++) {
        status = run_round(&round, error);
        folding->folds = round.split.folds;
        split_free(&round.split);
    }
    for (size_t i = 0; i < MOST_WORKERS; i++) {
        percep_model_free(round.scratch[i].model);
        buffer_free(&round.scratch[i].outcomes);
        buffer_free(&round.scratch[i].scores);
        buffer_free(&round.scratch[i].probe_scores);
    }
    return status;
}
