/* Predictions into the caller's arrays. */
#include "model/range.h"
#include "model/score.h"

struct job {
    const percep_model *model;
    percep_predictions out;
    struct range_watch watch;
};

static inline __attribute__((always_inline)) void
copy_labels(char *labels, const char *known, const int32_t *classes, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++)
        memcpy(labels + i * size, known + (size_t)classes[i] * size, size);
}

/* A copy of a constant size is one instruction. */
static void write_labels(const percep_predictions *out, size_t first, const int32_t *classes,
                         size_t count) {
    char *labels = (char *)out->labels + first * out->label_size;
    if (out->label_size == 8)
        copy_labels(labels, out->class_labels, classes, count, 8);
    else if (out->label_size == 4)
        copy_labels(labels, out->class_labels, classes, count, 4);
    else if (out->label_size == 1)
        copy_labels(labels, out->class_labels, classes, count, 1);
    else
        copy_labels(labels, out->class_labels, classes, count, out->label_size);
}

static percep_status deliver(void *context, size_t worker, const struct rows *rows,
                             const struct scored *scored, percep_error *error) {
    struct job *job = context;
    const size_t outputs = percep_model_scores(job->model),
                 classes = percep_model_classes(job->model);
    /* In order and with none left out, a piece's rows are neighbours. */
    const size_t first = block_row_number(rows->block, rows->index[0]);
    if (job->out.classes)
        memcpy(job->out.classes + first, scored->classes, rows->count * sizeof(int32_t));
    if (job->out.labels)
        write_labels(&job->out, first, scored->classes, rows->count);
    if (job->out.scores)
        memcpy(job->out.scores + first * outputs, scored->scores,
               rows->count * outputs * sizeof(double));
    for (size_t i = 0; job->out.probabilities && i < rows->count; i++)
        model_probabilities(job->model, scored->scores + i * outputs,
                            job->out.probabilities + (first + i) * classes);
    range_watch_add(&job->watch, rows);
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
    struct scoring scoring = {.model = model,
                              .view = view_of(data),
                              .options = options,
                              .stage = "predicting",
                              .context = &job,
                              .work = deliver,
                              .ignores_values = true,
                              .ignores_scores =
                                  !predictions->scores && !predictions->probabilities};
    range_watch_open(&job.watch, &model->encoder, &options->listener);
    return range_watch_close(&job.watch, scoring_run(&scoring, error), error);
}
