#include "learn/stepwise.h"

#include "base/decimal.h"
#include "learn/pocket.h"
#include "model/voted.h"

static percep_status open_votes(struct training *training, percep_error *error) {
    const percep_options *settings = &training->settings;
    percep_model *model = training->model;
    if (!training->objective.loss->flat_past_margin)
        return fail(error, PERCEP_BAD_USAGE,
                    "--keep voted counts the rows that weights last, and --rule %s moves them at "
                    "every row; use --rule classic or --rule margin",
                    settings->rule);
    if (settings->l1 > 0 || settings->l2 > 0)
        return fail(error, PERCEP_BAD_USAGE,
                    "--keep voted counts the rows that weights last, and --l1 and --l2 move them "
                    "at every row");
    if (settings->validate > 0)
        return fail(error, PERCEP_BAD_USAGE,
                    "--validate returns the best weights, and --keep voted all; give one");
    if (!voters_fit(model))
        return fail(error, PERCEP_BAD_DATA,
                    "a model with --keep voted cannot go on with new classes or features");
    return voter_count(model) ? PERCEP_OK
                              : voters_add(model, model_state(model, STATE_CURRENT), error);
}

percep_status stepwise_open(struct stepwise *stepwise, struct training *training,
                            const struct lazy_weights *lazy, percep_error *error) {
    percep_model *model = training->model;
    TRY(exact_open(&stepwise->exact, training, &stepwise->table, error));
    exact_settle(&stepwise->exact, lazy, model);
    stepwise->pockets = pocket_checks_updates(training);
    stepwise->votes = training->settings.keep == KEEP_VOTED;
    stepwise->used =
        stepwise->exact.weight_scale > 0 || stepwise->pockets || stepwise->votes || training->steps;
    if (training->steps)
        training->steps->exact = stepwise->exact.weight_scale > 0;
    if (stepwise->used)
        TRY(need_memory(NEW(stepwise->units, training->objective.outputs), error));
    if (stepwise->votes)
        return open_votes(training, error);
    if (!stepwise->pockets)
        return PERCEP_OK;
    TRY(need_memory(NEW(stepwise->scored, 1), error));
    TRY(small_table_fill(&stepwise->table, training, error));
    return pocket_check(model, lazy, &stepwise->table, stepwise->scored, error);
}

void stepwise_close(struct stepwise *stepwise) {
    small_table_free(&stepwise->table);
    if (stepwise->scored)
        scored_free(stepwise->scored);
    free(stepwise->scored);
    free(stepwise->units);
}

void stepwise_before(const struct stepwise *stepwise, const struct objective *objective,
                     double *scores) {
    if (objective->score_scale > 0)
        decimals_round(scores, objective->outputs, objective->score_scale);
    for (size_t k = 0; k < objective->outputs; k++)
        stepwise->units[k].sum = scores[k];
}

percep_status stepwise_moved(struct stepwise *stepwise, percep_model *model,
                             const struct lazy_weights *lazy, percep_error *error) {
    stepwise->owed = false;
    exact_settle(&stepwise->exact, lazy, model);
    if (stepwise->pockets)
        return pocket_check(model, lazy, &stepwise->table, stepwise->scored, error);
    return stepwise->votes ? voters_add(model, lazy->current, error) : PERCEP_OK;
}

percep_status stepwise_after(const struct stepwise *stepwise, const struct training *training,
                             const struct labelled_batch *labelled, size_t row, bool updated,
                             percep_error *error) {
    if (stepwise->votes)
        voters_count_row(training->model);
    return training->steps ? step_log_add(training->steps, training->model, labelled, row,
                                          stepwise->units, updated, error)
                           : PERCEP_OK;
}
