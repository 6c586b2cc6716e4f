#include "model/weights.h"

static double encoded_weight(const percep_model *model, const struct feature *feature,
                             size_t output) {
    if (feature->place == NONE)
        return 0;
    return real_get(model->layers[0].weights, model_real_size(model),
                    feature_weight_at(feature, &model->layers[0], output));
}

static bool worth_listing(const percep_model *model, const struct feature *feature) {
    if (feature->role == ROLE_TEXT)
        return false;
    bool listed = feature->used || !model->encoder.schema.indexed;
    for (size_t k = 0; !listed && k < model->layers[0].outputs; k++)
        listed = encoded_weight(model, feature, k) != 0;
    return listed;
}

percep_status raw_weights_of(const percep_model *model, bool all, struct raw_weights *raw,
                             percep_error *error) {
    *raw = (struct raw_weights){.outputs = model->layers[0].outputs};
    TRY(need_memory(features_list(&model->encoder, all, &raw->list), error));
    struct feature *features = (struct feature *)raw->list.bytes;
    for (size_t i = 0; i < raw->list.size / sizeof *features; i++)
        if (all ? !feature_marks_missing(&features[i]) : worth_listing(model, &features[i]))
            features[raw->count++] = features[i];
    raw->features = features;
    TRY(need_memory(NEW(raw->weights, raw->outputs * raw->count) && NEW(raw->bias, raw->outputs),
                    error));
    for (size_t k = 0; k < raw->outputs; k++)
        raw->bias[k] =
            model->layers[0].bias[k] - (model->kind->linear ? model->decision.threshold : 0);
    for (size_t i = 0; i < raw->count; i++)
        for (size_t k = 0; k < raw->outputs; k++) {
            double weight = encoded_weight(model, &features[i], k) * features[i].scale;
            raw->weights[k * raw->count + i] = weight;
            raw->bias[k] -= weight * features[i].shift;
        }
    return PERCEP_OK;
}

void raw_weights_free(struct raw_weights *raw) {
    buffer_free(&raw->list);
    free(raw->weights);
    free(raw->bias);
}

percep_status percep_model_weights(const percep_model *model, double *weights, double *bias,
                                   percep_error *error) {
    if (!model->kind->linear)
        return fail(error, PERCEP_BAD_USAGE, "a %s has no weight per feature", model->kind->title);
    struct raw_weights raw;
    percep_status status = raw_weights_of(model, true, &raw, error);
    if (status == PERCEP_OK) {
        memcpy(weights, raw.weights, raw.outputs * raw.count * sizeof *weights);
        memcpy(bias, raw.bias, raw.outputs * sizeof *bias);
    }
    raw_weights_free(&raw);
    return status;
}
