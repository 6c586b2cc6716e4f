#include "select/train.h"

#include "encode/numbers.h"
#include "learn/resume.h"
#include "model/describe.h"
#include "report/read_summary.h"

percep_status train_model(const struct learning *learning, percep_model **model,
                          percep_error *error) {
    TRY(learn_model(learning, model, error));
    if (!settings_need_folds(learning->options))
        return PERCEP_OK;
    /* Folds may start from an earlier model only if it has never seen these rows. */
    struct learning folds = *learning;
    percep_options whole = *learning->options;
    const struct progress *progress = &(*model)->progress;
    if (folds.start && folds.start->progress.epochs != progress->earlier_epochs)
        folds.start = NULL;
    /* Starting afresh, they need all the epochs that the model has had on these rows. */
    if (!folds.start && learning->start) {
        whole.more_epochs = 0;
        whole.epochs = (size_t)(progress->epochs - progress->earlier_epochs);
        folds.options = &whole;
    }
    return calibrate(&folds, *model, error);
}

/* A reader leaves out the constant columns of a small file. In a large one they show only now. */
static json_t *constant_columns(const struct encoder *encoder) {
    struct buffer list = {0};
    json_t *names = json_array();
    if (encoder->schema.names.size && scaler_all_dense(numbers_of(encoder)) &&
        !encoder->schema.texts && !features_list(encoder, true, &list))
        json_push(&names, NULL);
    for (size_t i = 0; i < list.size / sizeof(struct feature); i++) {
        const struct feature *feature = (const struct feature *)list.bytes + i;
        if (!feature->used)
            json_push(&names, json_string(feature->column));
    }
    buffer_free(&list);
    return names;
}

static void finish_report(const struct learning *learning, const percep_model *model,
                          double seconds, json_t **root) {
    const percep_data *data = learning->view.data;
    json_put(root, "constant", constant_columns(&model->encoder));
    if (learning->options->trace)
        json_put(root, "trace", json_true());
    json_put(root, "features", json_count(features_seen(&model->encoder)));
    describe_outline(model, root);
    if (data->read_summary)
        json_put(root, "data", read_summary_json(data->read_summary));
    json_t *times = json_object();
    json_put(&times, "read", json_real(data->read_seconds));
    json_put(&times, "train", json_real(seconds));
    json_put(root, "seconds", times);
}

/* The model on the rows that it learned from. A rank has its own share only. */
static percep_status put_fit(const struct learning *learning, const percep_model *model,
                             json_t **root, percep_error *error) {
    if (!learning->log || !learning->options->plots || !learning->view.rows)
        return PERCEP_OK;
    percep_options options = *learning->options;
    options.listener.notice = NULL; /* Training has told of these rows already. */
    percep_report *fit = NULL;
    TRY(percep_evaluate(model, learning->view.data, &options, &fit, error));
    json_object_del(fit->root, "data");
    json_put(root, "fit", json_incref(fit->root));
    percep_report_free(fit);
    return PERCEP_OK;
}

static void put_log(const struct training_log *log, const percep_model *model, json_t **root) {
    json_t *sizes = json_array(), *history = json_array();
    for (size_t k = 0; k < percep_model_classes(model); k++)
        json_push(&sizes, json_count(log->class_counts[k]));
    json_put(root, "rows", json_count(log->rows));
    json_put(root, "training_rows", json_count(log->training_rows));
    json_put(root, "class_counts", sizes);
    json_put(root, "filled", json_count(log->filled));
    json_put(root, "train_errors", json_count(log->train_errors));
    if (log->validated)
        json_put(root, "validation_errors", json_count(log->validation_errors));
    for (size_t i = 0; i < log->history.size / sizeof(struct epoch_record); i++) {
        const struct epoch_record *record = (const struct epoch_record *)log->history.bytes + i;
        json_t *entry = json_object();
        json_put(&entry, "epoch", json_count(record->epoch));
        json_put(&entry, "updates", json_count(record->updates));
        json_put(&entry, "errors", json_count(record->errors));
        json_put(&entry, "loss", json_finite(record->loss));
        if (log->validated)
            json_put(&entry, "validation_errors", json_count(record->validation_errors));
        if (record->raw.weights)
            raw_weights_put(&record->raw, false, &entry);
        json_push(&history, entry);
    }
    if (log->traced)
        json_put(root, "history", json_incref(history));
    json_decref(history);
}

static percep_status train(struct learning learning, percep_model **model, percep_report **report,
                           percep_error *error) {
    double began = seconds_now();
    json_t *root = report ? json_object() : NULL;
    struct training_log log = {0};
    learning.log = report ? &log : NULL;
    percep_status status = train_model(&learning, model, error);
    double seconds = seconds_now() - began;
    if (status == PERCEP_OK && report)
        put_log(&log, *model, &root);
    training_log_free(&log);
    if (status == PERCEP_OK)
        status = put_fit(&learning, *model, &root, error);
    if (status == PERCEP_OK && report) {
        finish_report(&learning, *model, seconds, &root);
        status = report_new(PERCEP_TRAIN, root, report, error);
    } else {
        json_decref(root);
    }
    if (status != PERCEP_OK) {
        percep_model_free(*model);
        *model = NULL;
    }
    return status;
}

percep_status percep_train(const percep_data *data, const percep_options *options,
                           percep_model **model, percep_report **report, percep_error *error) {
    percep_options defaults;
    if (report)
        *report = NULL;
    return train(
        (struct learning){view_of(data), options_or_default(options, &defaults), NULL, NULL}, model,
        report, error);
}

percep_status percep_train_more(const percep_model *start, const percep_data *data,
                                const percep_options *options, percep_model **model,
                                percep_report **report, percep_error *error) {
    percep_options defaults, merged;
    *model = NULL;
    if (report)
        *report = NULL;
    percep_status status =
        settings_resume(start, options_or_default(options, &defaults), &merged, error);
    if (status == PERCEP_OK)
        status =
            train((struct learning){view_of(data), &merged, start, NULL}, model, report, error);
    options_clear(&merged);
    return status;
}
