/* A finished model on labelled rows. */
#include "metrics/plots.h"
#include "metrics/tally.h"
#include "model/range.h"

struct evaluation {
    const percep_model *model;
    const percep_data *data;
    struct tally tally;
    struct range_watch watch;
    struct plots plots;
};

static percep_status count_piece(void *context, size_t worker, const struct rows *rows,
                                 const struct scored *scored, percep_error *error) {
    struct evaluation *job = context;
    const size_t outputs = percep_model_scores(job->model);
    if (!block_has(rows->block, PART_LABELS))
        return fail(error, PERCEP_BAD_DATA, "the rows have no labels to evaluate against");
    range_watch_add(&job->watch, rows);
    plots_add(&job->plots, rows);
    for (size_t i = 0; i < rows->count; i++)
        TRY(tally_add(&job->tally, job->model, job->data, outcome_of(rows, i, scored),
                      scored->scores + i * outputs, error));
    return PERCEP_OK;
}

static percep_status check_labels(const struct tally *tally, const percep_listener *listener,
                                  percep_error *error) {
    enum { MOST_NAMED = 5 };
    const struct class_counts *counts = (const struct class_counts *)tally->counts.bytes;
    const struct dictionary *classes = &tally->classes;
    size_t strangers = 0;
    for (size_t i = tally->known * BATCHES; i < classes->size * BATCHES; i++)
        strangers += (size_t)counts[i].actual;
    if (!tally->rows)
        return fail(error, PERCEP_BAD_DATA, "there are no rows to evaluate");
    if (strangers == tally->rows)
        return fail(error, PERCEP_BAD_DATA,
                    "no label matches the model: the data has labels such as '%s', and the model "
                    "knows '%s' and '%s'; check --label",
                    dictionary_name(classes, tally->known), dictionary_name(classes, 0),
                    dictionary_name(classes, 1));
    struct buffer names = {0};
    for (size_t k = tally->known; k < MIN(classes->size, tally->known + MOST_NAMED); k++)
        buffer_print(&names, "%s'%.*s'", names.size ? ", " : "",
                     SPAN_SHOWN(dictionary_span(classes, k)));
    if (strangers)
        warn_user(listener, "%zu row%s counted as wrong for a label that the model never saw: %s%s",
                  strangers, plural(strangers), buffer_string(&names),
                  classes->size > tally->known + MOST_NAMED ? " and more" : "");
    buffer_free(&names);
    return PERCEP_OK;
}

static percep_status evaluate(struct evaluation *job, const percep_options *options,
                              percep_report **report, percep_error *error) {
    TRY(tally_open(&job->tally, job->model, options->positive, error));
    TRY(plots_open(&job->plots, job->model, job->data, options, error));
    struct scoring scoring = {.model = job->model,
                              .view = view_of(job->data),
                              .options = options,
                              .stage = "evaluating",
                              .context = job,
                              .commit = count_piece};
    TRY(scoring_run(&scoring, error));
    TRY(check_labels(&job->tally, &options->listener, error));
    json_t *root = tally_metrics(&job->tally, job->data, 1, options->plots);
    return report_new(PERCEP_EVALUATE, plots_join(&job->plots, root), report, error);
}

percep_status percep_evaluate(const percep_model *model, const percep_data *data,
                              const percep_options *options, percep_report **report,
                              percep_error *error) {
    percep_options defaults;
    options = options_or_default(options, &defaults);
    *report = NULL;
    struct evaluation job = {.model = model, .data = data};
    range_watch_open(&job.watch, &model->encoder, &options->listener);
    percep_status status =
        range_watch_close(&job.watch, evaluate(&job, options, report, error), error);
    if (status != PERCEP_OK) {
        percep_report_free(*report);
        *report = NULL;
    }
    tally_free(&job.tally);
    plots_free(&job.plots);
    return status;
}
