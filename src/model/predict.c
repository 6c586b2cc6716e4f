/* Predictions into the caller's arrays. */
#include "model/range.h"
#include "model/score.h"

struct job {
    const percep_model *model;
    percep_predictions out;
    char *labels; /* these three: see percep_predict_labels */
    const char *class_labels;
    size_t label_size;
    struct range_watch watch;
};

[[gnu::always_inline]] static inline void
copy_labels(char *labels, const char *known, const int32_t *classes, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++)
        memcpy(labels + i * size, known + (size_t)classes[i] * size, size);
}

/* A copy of a constant size is one instruction. */
static void write_labels(const struct job *job, size_t first, const int32_t *classes,
                         size_t count) {
    char *labels = job->labels + first * job->label_size;
    if (job->label_size == 8)
        copy_labels(labels, job->class_labels, classes, count, 8);
    else if (job->label_size == 4)
        copy_labels(labels, job->class_labels, classes, count, 4);
    else if (job->label_size == 1)
        copy_labels(labels, job->class_labels, classes, count, 1);
    else
        copy_labels(labels, job->class_labels, classes, count, job->label_size);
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
    if (job->labels)
        write_labels(job, first, scored->classes, rows->count);
    if (job->out.scores)
        memcpy(job->out.scores + first * outputs, scored->scores,
               rows->count * outputs * sizeof(double));
    for (size_t i = 0; job->out.probabilities && i < rows->count; i++)
        model_probabilities(job->model, scored->scores + i * outputs,
                            job->out.probabilities + (first + i) * classes);
    range_watch_add(&job->watch, rows);
    return PERCEP_OK;
}

percep_status need_rows_in_order(const percep_data *data, percep_error *error) {
    if (data->lazy.scan || data->live_rows != data->rows)
        return fail(error, PERCEP_BAD_USAGE,
                    "predicting into arrays needs rows that have been read, and none of weight 0");
    return PERCEP_OK;
}

static percep_status predict(struct job *job, const percep_data *data,
                             const percep_options *options, percep_error *error) {
    static const percep_options none;
    options = options ? options : &none;
    if (model_target(job->model) == TARGET_SEQUENCE)
        return fail(error, PERCEP_BAD_USAGE, "a tagger predicts through percep_predict_lists");
    TRY(need_rows_in_order(data, error));
    if (job->out.probabilities)
        TRY(model_need_probabilities(job->model, error));
    struct scoring scoring = {.model = job->model,
                              .view = view_of(data),
                              .options = options,
                              .stage = "predicting",
                              .context = job,
                              .work = deliver,
                              .ignores_values = true,
                              .ignores_scores = !job->out.scores && !job->out.probabilities};
    range_watch_open(&job->watch, &job->model->encoder, &options->listener);
    return range_watch_close(&job->watch, scoring_run(&scoring, error), error);
}

percep_status percep_predict(const percep_model *model, const percep_data *data,
                             const percep_options *options, const percep_predictions *predictions,
                             percep_error *error) {
    return predict(&(struct job){.model = model, .out = *predictions}, data, options, error);
}

percep_status percep_predict_labels(const percep_model *model, const percep_data *data,
                                    const percep_options *options, const void *class_labels,
                                    size_t size, void *labels, percep_error *error) {
    struct job job = {
        .model = model, .labels = labels, .class_labels = class_labels, .label_size = size};
    return predict(&job, data, options, error);
}
