#include "model/explain.h"

#include "encode/crosses.h"
#include "model/odds.h"

static bool name_inputs(struct explainer *explainer, const struct feature *features, size_t count) {
    const percep_schema *schema = &explainer->model->encoder.schema;
    const char *text = schema->texts == 1 ? schema_input_name(schema, ROLE_TEXT, 0) : "(texts)";
    struct buffer name = {};
    for (const struct feature *feature = features; feature < features + count && !name.failed;
         feature++) {
        if (feature->place == NONE)
            continue;
        name.size = 0;
        feature_name(
            &(struct feature){feature->role, feature->input,
                              .column = feature->role == ROLE_TEXT ? text : feature->column},
            &name);
        const size_t input = dictionary_add(&explainer->names, span_of(buffer_string(&name)), 0);
        explainer->input_of[flat_place(explainer->model, feature)] = input;
        name.failed |= input == NONE;
    }
    const bool enough = !name.failed;
    buffer_free(&name);
    explainer->inputs = explainer->names.size;
    return enough;
}

static bool name_crosses(struct explainer *explainer) {
    const struct encoder *encoder = &explainer->model->encoder;
    size_t count = 0,
           place = encoder->columns + encoder->transformers[TRANSFORM_crosses]->first_slot;
    const struct cross *crosses = crosses_of(encoder, &count);
    for (size_t i = 0; i < count; i++) {
        const size_t input = dictionary_add(&explainer->names, span_of(cross_name(encoder, i)), 0);
        if (input == NONE)
            return false;
        for (size_t slot = 0; slot < crosses[i].slots; slot++)
            explainer->input_of[place++] = input;
    }
    return true;
}

static bool map_features(struct explainer *explainer, const struct buffer *list) {
    const percep_model *model = explainer->model;
    const struct layer *layer = model->layers;
    const struct feature *features = (const struct feature *)list->bytes;
    const size_t count = list->size / sizeof *features;
    if (!name_crosses(explainer) || !name_inputs(explainer, features, count) ||
        !NEW(explainer->means, explainer->inputs * layer->outputs))
        return false;
    for (const struct feature *feature = features; feature < features + count; feature++)
        for (size_t k = 0; feature->place != NONE && k < layer->outputs; k++)
            explainer
                ->means[k * explainer->inputs + explainer->input_of[flat_place(model, feature)]] +=
                (feature->mean + (feature->fill - feature->shift) * feature->scale) *
                real_get(layer->weights, model_real_size(model),
                         feature_weight_at(feature, layer, k));
    return true;
}

percep_status explainer_open(struct explainer *explainer, const percep_model *model,
                             const percep_data *data, size_t workers, percep_error *error) {
    if (model->settings.signal)
        return fail(error, PERCEP_BAD_USAGE, "--explain needs columns, and a signal has none");
    if (!model->kind->linear)
        return fail(error, PERCEP_BAD_USAGE,
                    "--explain needs a model that is a sum over its columns, and a %s is not",
                    model->kind->title);
    const size_t features = model->encoder.columns + model->encoder.slots;
    struct buffer list = {};
    explainer->model = model;
    const bool enough = features_list(&model->encoder, false, &list) &&
                        NEW(explainer->input_of, features) && map_features(explainer, &list);
    buffer_free(&list);
    TRY(need_memory(enough, error));
    return batch_encoder_open(&explainer->encoder, &model->encoder, data, workers, error);
}

size_t explain_row(const struct explainer *explainer, size_t worker, size_t row, size_t output,
                   double *amounts, struct sparse_entry *top, size_t most) {
    const percep_model *model = explainer->model;
    const struct layer *layer = model->layers;
    const struct tile *tile = &explainer->encoder.scratch[worker].tile;
    const size_t size = model_real_size(model), columns = model->encoder.columns;
    for (size_t j = 0; j < columns; j++)
        amounts[explainer->input_of[j]] +=
            real_get(tile->dense, size, row * tile->width + j) *
            real_get(layer->weights, size, layer_dense_at(layer, output, j));
    for (size_t i = tile->starts ? tile->starts[row] : 0; tile->starts && i < tile->starts[row + 1];
         i++)
        amounts[explainer->input_of[columns + tile->slots[i]]] +=
            real_get(tile->values, size, i) *
            real_get(layer->weights, size, layer_sparse_at(layer, output, tile->slots[i]));
    size_t count = 0;
    for (size_t j = 0; j < explainer->inputs; j++) {
        const struct sparse_entry entry = {
            (uint32_t)j, amounts[j] - explainer->means[output * explainer->inputs + j]};
        size_t place = count;
        amounts[j] = 0;
        for (; place && fabs(top[place - 1].value) < fabs(entry.value); place--)
            if (place < most)
                top[place] = top[place - 1];
        if (place < most)
            top[place] = entry;
        count = MIN(count + 1, most);
    }
    return count;
}

void explainer_close(struct explainer *explainer) {
    batch_encoder_close(&explainer->encoder);
    dictionary_free(&explainer->names);
    free(explainer->input_of);
    free(explainer->means);
}
