#include "store/layout.h"

/* Above this many weights, the learner's state would make a large file several times larger. */
enum { MOST_WEIGHTS_WITH_STATE = 1 << 18 };

static json_t *describe(const percep_model *model) {
    const struct transformer *numbers = model->encoder.transformers[TRANSFORM_numbers];
    const percep_schema *schema = &model->encoder.schema;
    json_t *root = json_object(), *settings = json_object();
    for (size_t i = 0; i < option_count; i++)
        if (model->settings.given[i])
            json_put(&settings, option_table[i].about.name, json_string(model->settings.given[i]));
    json_put(&root, "kind", json_string(model->kind->name));
    json_put(&root, "classes", json_names(&schema->classes));
    json_put(&root, "positive", json_count(model->positive));
    json_put(&root, "settings", settings);
    json_put(&root, "columns", json_columns(schema));
    json_put(&root, "named", json_boolean(schema->named));
    json_put(&root, "indexed", json_boolean(schema->indexed));
    json_put(&root, "exact", json_boolean(schema->exact));
    if (schema->missing)
        json_put(&root, "missing", json_string(schema->missing));
    json_put(&root, "rows", json_count(model->encoder.rows));
    json_put(&root, "wide", json_boolean(numbers->wide));
    json_put(&root, "numbers", json_count(schema->numbers));
    json_put(&root, "number_slots", json_count(numbers->slots));
    if (schema->target != TARGET_CLASS)
        json_put(&root, "target", json_string(target_names[schema->target]));
    if (model->never_empty)
        json_put(&root, "never_empty", json_true());
    if (model->score_places)
        json_put(&root, "score_places", json_count(model->score_places));
    return root;
}

percep_status percep_model_to_bytes(const percep_model *model, bool resumable, percep_bytes *bytes,
                                    percep_error *error) {
    size_t weights = 0;
    for (size_t i = 0; i < model->depth; i++)
        weights += model->layers[i].outputs * (model->layers[i].width + model->layers[i].slots);
    struct buffer tensors = {};
    const struct progress *at = &model->progress;
    const struct saved_progress progress = {
        at->stop,        (double)at->epochs, (double)at->earlier_epochs,
        at->fingerprint, at->counters,       at->best_errors,
        at->best_loss,   at->record,         (double)at->stale_epochs};
    layout_list(model, &progress, resumable || weights <= MOST_WEIGHTS_WITH_STATE, &tensors);
    *bytes = (percep_bytes){};
    const percep_status status =
        tensors.failed ? fail_memory(error)
                       : tensors_write(describe(model), (struct tensor *)tensors.bytes,
                                       tensors.size / sizeof(struct tensor), bytes, error);

    buffer_free(&tensors);
    return status;
}

percep_status percep_model_save(const percep_model *model, const char *path, percep_error *error) {
    percep_bytes bytes;
    percep_output *output = nullptr;
    TRY(percep_output_check(path, PERCEP_MODEL_FILE, error));
    percep_status status = percep_model_to_bytes(model, false, &bytes, error);
    if (status == PERCEP_OK)
        status = percep_output_open(path, &output, error);
    if (status == PERCEP_OK)
        status = percep_output_write(output, bytes.bytes, bytes.size, error);
    if (status == PERCEP_OK)
        status = percep_output_commit(output, error);
    percep_output_free(output);
    free(bytes.bytes);
    return status;
}
