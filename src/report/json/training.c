#include "report/json/training.h"

#include "report/json/evaluation.h"
#include "report/json/model.h"
#include "report/json/read_summary.h"
#include "report/json/steps.h"

static json_t *json_history(const struct training_log *log) {
    const struct epoch_record *epochs = (const struct epoch_record *)log->history.bytes;
    json_t *list = json_array();
    for (size_t i = 0; i < log->history.size / sizeof *epochs; i++) {
        const struct raw_weights *raw = &epochs[i].raw;
        json_t *entry = json_object();
        json_put(&entry, "epoch", json_count(epochs[i].epoch));
        json_put(&entry, "updates", json_count(epochs[i].updates));
        json_put(&entry, "errors", json_count(epochs[i].errors));
        json_put(&entry, "loss", json_finite(epochs[i].loss));
        if (log->validated)
            json_put(&entry, "validation_errors", json_count(epochs[i].validation_errors));
        json_put_weights(
            &entry, (struct weight_table){
                        {raw->count, nullptr}, raw->outputs, raw->count, raw->weights, raw->bias});
        json_push(&list, entry);
    }
    return list;
}

static void put_curve(json_t **object, const char *key, const struct buffer *curve) {
    if (curve->size)
        json_put(object, key,
                 json_reals((const double *)curve->bytes, curve->size / sizeof(double)));
}

static json_t *json_trials(const struct buffer *trials) {
    json_t *list = json_array();
    for (size_t i = 0; i < trials->size / sizeof(struct trial); i++) {
        const struct trial *trial = (const struct trial *)trials->bytes + i;
        json_push(&list, json_pack("{ss so sf}", "name", trial->name, "log_loss",
                                   json_finite(trial->loss), "weight", trial->weight));
    }
    return list;
}

json_t *json_training(const percep_report *report) {
    const struct training_result *result = &report->training;
    const struct training_log *log = &result->log;
    json_t *root = json_object(), *counts = json_array();
    for (size_t k = 0; k < result->outline.classes.count; k++)
        json_push(&counts, json_count(log->class_counts[k]));
    json_put(&root, "rows", json_count(log->rows));
    json_put(&root, "training_rows", json_count(log->training_rows));
    json_put(&root, "class_counts", counts);
    json_put(&root, "filled", json_count(log->filled));
    if (result->outline.target == TARGET_SEQUENCE)
        json_put(&root, "tokens", json_count(log->measured));
    if (!log->unmeasured)
        json_put(&root, "train_errors", json_count(log->train_errors));
    if (log->validated)
        json_put(&root, "validation_errors", json_count(log->validation_errors));
    const struct progressive *first = &log->progressive;
    if (first->weight > 0)
        json_put(&root, "progressive",
                 json_pack("{so so}", "accuracy", json_finite(first->right / first->weight),
                           "log_loss", json_finite(first->loss / first->weight)));
    if (log->trials.size)
        json_put(&root, "trials", json_trials(&log->trials));
    if (log->traced)
        json_put(&root, "history", json_history(log));
    if (step_count(&log->steps))
        json_put_steps(&root, &log->steps, &result->outline);
    put_curve(&root, "loss_curve", &log->losses);
    put_curve(&root, "validation_scores", &log->validation_scores);
    if (result->diagnosis != DIAGNOSIS_NONE)
        json_put(&root, "separable", json_boolean(result->diagnosis == DIAGNOSIS_SEPARABLE));
    if (result->fit)
        json_put(&root, "fit", json_metrics(result->fit, nullptr));
    json_put(&root, "constant", json_texts(result->constant));
    if (result->trace)
        json_put(&root, "trace", json_true());
    json_put(&root, "features", json_count(result->features));
    json_put_outline(&root, &result->outline);
    json_put_data(&root, report->data);
    json_put(&root, "seconds",
             json_pack("{sf sf}", "read", result->read_seconds, "train", result->train_seconds));
    return root;
}
