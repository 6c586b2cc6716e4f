#include "evaluate/folds.h"

#include "data/split.h"

#include <stdatomic.h>

struct round {
    const struct folding *folding;
    struct split split;
    size_t repeat, cores, workers;
    atomic_bool cancelled;
    struct fold_seat {
        struct round *round;
        size_t worker, fold;
        percep_model *model;
        struct buffer outcomes, scores, probe_scores;
    } seats[MOST_WORKERS];
};

/* Only the calling thread may use the caller's listener. The others learn from it when to stop. */
static bool relay_progress(void *context, const char *stage, double done) {
    const struct fold_seat *seat = context;
    struct round *round = seat->round;
    const struct folding *folding = round->folding;
    double folds = (double)round->split.folds;
    done = ((double)round->repeat + (double)seat->fold / folds) / (double)folding->repeats;
    if (!seat->worker && progress(&folding->learning.options->listener, folding->stage, done, NULL))
        round->cancelled = true;
    return !round->cancelled;
}

static percep_status keep_outcomes(void *context, size_t worker, const struct rows *rows,
                                   const struct scored *scored, percep_error *error) {
    struct fold_seat *seat = context;
    struct outcome *outcomes = buffer_extend(&seat->outcomes, rows->count * sizeof *outcomes);
    for (size_t i = 0; outcomes && i < rows->count; i++)
        outcomes[i] = outcome_of(rows, i, scored);
    buffer_add(&seat->scores, scored->scores,
               rows->count * percep_model_scores(seat->model) * sizeof(double));
    return need_memory(outcomes && !seat->scores.failed, error);
}

static percep_status keep_probe(void *context, size_t worker, const struct rows *rows,
                                const struct scored *scored, percep_error *error) {
    struct fold_seat *seat = context;
    for (size_t i = 0; i < rows->count * percep_model_scores(seat->model); i++)
        BUFFER_PUSH(&seat->probe_scores, double,
                    scored->scores[i] + seat->model->decision.threshold);
    return need_memory(!seat->probe_scores.failed, error);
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
    struct fold_seat *seat = &round->seats[worker];
    percep_model_free(seat->model);
    *seat = (struct fold_seat){
        round, worker, fold, NULL, seat->outcomes, seat->scores, seat->probe_scores};
    seat->outcomes.size = seat->scores.size = seat->probe_scores.size = 0;

    percep_options options = *round->folding->learning.options;
    options.listener = (percep_listener){.context = seat, .progress = relay_progress};
    options.threads = threads_of(round, fold);
    struct learning learning = {.options = &options, .start = round->folding->learning.start};
    struct scoring scoring = {.options = &options, .context = seat, .commit = keep_outcomes};
    percep_status status = split_view(&round->split, fold, false, &learning.view, error);
    if (status == PERCEP_OK)
        status = round->folding->train(&learning, &seat->model, error);
    if (status == PERCEP_OK)
        status = split_view(&round->split, fold, true, &scoring.view, error);
    scoring.model = seat->model;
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
    const struct fold_seat *seat = &round->seats[worker];
    struct fold_result result = {seat->model, (const struct outcome *)seat->outcomes.bytes,
                                 (const double *)seat->scores.bytes,
                                 seat->outcomes.size / sizeof(struct outcome), &seat->probe_scores};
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
    round->cores = relay_workers(options->threads, view.data->bytes * WORK_PER_BYTE);
    round->workers = MIN(round->cores, round->split.folds);
    struct relay relay = {.context = round,
                          .workers = round->workers,
                          .pieces = round->split.folds,
                          .work = work,
                          .commit = commit};
    return relay_run(&relay, error);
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
        percep_model_free(round.seats[i].model);
        buffer_free(&round.seats[i].outcomes);
        buffer_free(&round.seats[i].scores);
        buffer_free(&round.seats[i].probe_scores);
    }
    return status;
}
