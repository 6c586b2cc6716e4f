/* Predictions into the caller's arrays. */
#include "model/range.h"
#include "model/score.h"

struct job {
    const percep_model *model;
    percep_predictions out;
    struct range_watch watch;
};

static percep_status deliver(void *context, size_t worker, const struct rows *rows,
                             const struct scored *scored, percep_error *error) {
    const struct job *job = context;
    const size_t outputs = percep_model_scores(job->model),
                 classes = percep_model_classes(job->model);
    /* In order and with none left out, a piece's rows are neighbours. */
    const size_t first = block_row_number(rows->block, rows->index[0]);
    if (job->out.classes)
        memcpy(job->out.classes + first, scored->classes, rows->count * sizeof(int32_t));
    if (job->out.scores)
        memcpy(job->out.scores + first * outputs, scored->scores,
               rows->count * outputs * sizeof(double));
    for (size_t i = 0; job->out.probabilities && i < rows->count; i++)
        model_probabilities(job->model, scored->scores + i * outputs,
                            job->out.probabilities + (first + i) * classes);
    return PERCEP_OK;
}

static percep_status watch_ranges(void *context, size_t worker, const struct rows *rows,
                                  const struct scored *scored, percep_error *error) {
    range_watch_add(&((struct job *)context)->watch, rows);
    return PERCEP_OK;
}

percep_status percep_predict(const percep_model *model, const percep_data *data,
                             const percep_options *options, const percep_predictions *predictions,
                             percep_error *error) {
    static const percep_options none;
    options = options ? options : &none;
    if (data->lazy.scan || data->live_rows != data->rows)
        return fail(error, PERCEP_BAD_USAGE,
                    "percep_predict needs rows that have been read, and none of weight 0");
    if (predictions->probabilities)
        TRY(model_need_probabilities(model, error));
    struct job job = {.model = model, .out = *predictions};
    TRY(range_watch_open(&job.watch, &model->encoder, &options->listener, error));
    struct scoring scoring = {.model = model,
                              .view = view_of(data),
                              .options = options,
                              .stage = "predicting",
                              .context = &job,
                              .work = deliver,
                              .commit = job.watch.columns ? watch_ranges : NULL};
    percep_status status = scoring_run(&scoring, error);
    range_watch_close(&job.watch, status == PERCEP_OK ? &options->listener : NULL);
    return status;
}
