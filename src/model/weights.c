#include "model/weights.h"

#include <math.h>

#include "model/layer.h"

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

static percep_status need_linear(const percep_model *model, percep_error *error) {
    if (model->settings.signal)
        return fail(error, PERCEP_BAD_USAGE, "a model of signals has no weight per input");
    return model->kind->linear ? PERCEP_OK
                               : fail(error, PERCEP_BAD_USAGE, "a %s has no weight per feature",
                                      model->kind->title);
}

percep_status percep_model_weights(const percep_model *model, double *weights, double *bias,
                                   percep_error *error) {
    TRY(need_linear(model, error));
    struct raw_weights raw;
    percep_status status = raw_weights_of(model, true, &raw, error);
    if (status == PERCEP_OK) {
        memcpy(weights, raw.weights, raw.outputs * raw.count * sizeof *weights);
        memcpy(bias, raw.bias, raw.outputs * sizeof *bias);
    }
    raw_weights_free(&raw);
    return status;
}

percep_status percep_model_feature_names(const percep_model *model, percep_bytes *names,
                                         percep_error *error) {
    struct buffer list = {}, text = {};
    text.failed = !features_list(&model->encoder, true, &list);
    const struct feature *features = (const struct feature *)list.bytes;
    for (size_t i = 0, ngram = 0; !text.failed && i < list.size / sizeof *features; i++) {
        if (feature_marks_missing(&features[i]))
            continue;
        if (features[i].role == ROLE_TEXT)
            buffer_print(&text, "ngram%zu", ngram++);
        buffer_text(&text, features[i].role == ROLE_NUMBER && !features[i].column ? "x" : "");
        feature_name(&features[i], &text);
        buffer_add(&text, "", 1);
    }
    buffer_free(&list);
    return buffer_release(&text, names, error);
}

size_t *input_places(const percep_schema *schema) {
    size_t *places = allocate(schema_inputs(schema), sizeof *places);
    size_t next[] = {[ROLE_NUMBER] = 0,
                     [ROLE_CATEGORY] = schema->numbers,
                     [ROLE_TEXT] = schema->numbers + schema->categories};
    for (size_t i = 0; places && !schema->names.size && i < schema->numbers; i++)
        places[i] = i;
    for (size_t column = 0, place = 0; places && column < schema->names.size; column++)
        if (role_is_input(schema_role(schema, column)))
            places[next[schema_role(schema, column)]++] = place++;
    return places;
}

/* A slot keeps no deviation, but has a typical size of 1. */
static void add_importances(const percep_model *model, const struct buffer *list,
                            const size_t *places, double *importances) {
    const percep_schema *schema = &model->encoder.schema;
    const struct feature *features = (const struct feature *)list->bytes;
    for (size_t i = 0; i < list->size / sizeof *features; i++) {
        const struct feature *feature = &features[i];
        if (feature->crossed)
            continue;
        const double deviation = feature->deviation > 0 ? feature->deviation : feature->used;
        for (size_t k = 0; k < model->layers[0].outputs; k++) {
            const double effect = encoded_weight(model, feature, k) * deviation;
            importances[places[feature_input(schema, feature)]] += effect * effect;
        }
    }
    double sum = 0;
    for (size_t j = 0; j < schema_inputs(schema); j++)
        sum += importances[j] = sqrt(importances[j]);
    for (size_t j = 0; sum > 0 && j < schema_inputs(schema); j++)
        importances[j] /= sum;
}

percep_status percep_model_importances(const percep_model *model, double *importances,
                                       percep_error *error) {
    TRY(need_linear(model, error));
    struct buffer list = {};
    size_t *places = input_places(&model->encoder.schema);
    const bool ready = places && features_list(&model->encoder, false, &list);
    memset(importances, 0, schema_inputs(&model->encoder.schema) * sizeof *importances);
    if (ready)
        add_importances(model, &list, places, importances);
    free(places);
    buffer_free(&list);
    return need_memory(ready, error);
}

static percep_status assign(percep_model *model, const struct raw_weights *raw,
                            const double *weights, const double *bias, percep_error *error) {
    struct layer *layer = model->layers;
    for (size_t k = 0; k < raw->outputs; k++) {
        layer->bias[k] = bias[k] + model->decision.threshold;
        for (size_t i = 0; i < raw->count; i++) {
            const struct feature *feature = &raw->features[i];
            const double weight = weights[k * raw->count + i];
            if (feature->place == NONE && weight != 0)
                return fail(
                    error, PERCEP_BAD_USAGE,
                    "training never saw feature %zu, so the model has no place for its weight", i);
            if (feature->place != NONE)
                real_set(layer->weights, model_real_size(model),
                         feature_weight_at(feature, layer, k), weight / feature->scale);
            layer->bias[k] += weight * feature->shift;
        }
    }
    if (!layer_finite(layer, model_real_size(model)))
        return fail(error, PERCEP_BAD_USAGE, "the weights must be finite");
    model_restart(model);
    return PERCEP_OK;
}

percep_status percep_model_with_weights(const percep_model *model, const double *weights,
                                        const double *bias, percep_model **changed,
                                        percep_error *error) {
    *changed = nullptr;
    TRY(need_linear(model, error));
    struct raw_weights raw;
    percep_status status = raw_weights_of(model, true, &raw, error);
    if (status == PERCEP_OK)
        status = model_copy(model, changed, error);
    if (status == PERCEP_OK)
        status = assign(*changed, &raw, weights, bias, error);
    raw_weights_free(&raw);
    if (status != PERCEP_OK) {
        percep_model_free(*changed);
        *changed = nullptr;
    }
    return status;
}
