#include "model/model.h"

#include "encode/features.h"

const char *const stop_names[STOP_COUNT] = {"unfinished", "converged", "max_epochs", "validation",
                                            "tolerance"};

percep_status model_add_layers(percep_model *model, const percep_options *settings,
                               percep_error *error) {
    const size_t real_size = model_real_size(model);
    size_t sizes[MOST_LAYERS], hidden = 0;
    TRY(settings_hidden(settings, sizes, &hidden, error));
    sizes[hidden] = scores_for(model_classes(model)->size);
    model->depth = hidden + 1;
    model->activation = settings->activation;
    for (size_t i = 0; i < model->depth; i++) {
        size_t width = i ? round_up(sizes[i - 1], LINE_BYTES / real_size) : model->encoder.width;
        if (!layer_init(&model->layers[i], sizes[i], width, i ? 0 : model->encoder.slots,
                        real_size))
            return fail(error, PERCEP_NO_MEMORY, "out of memory for %zu weights",
                        model->layers[i].count);
    }
    return PERCEP_OK;
}

percep_status model_add_state(percep_model *model, enum state state, percep_error *error) {
    for (size_t i = 0; i < model->depth; i++)
        if (!model->state[state][i].weights)
            TRY(need_memory(
                layer_init_like(&model->state[state][i], &model->layers[i], model_real_size(model)),
                error));
    return PERCEP_OK;
}

void model_assign(const percep_model *model, struct layer *layers, const struct layer *source) {
    for (size_t i = 0; i < model->depth; i++)
        layer_assign(&layers[i], &source[i], model_real_size(model));
}

percep_status model_copy(const percep_model *model, percep_model **copy, percep_error *error) {
    TRY(need_memory(NEW(*copy, 1), error));
    percep_model *twin = *copy;
    *twin = (percep_model){.settings = json_deep_copy(model->settings),
                           .positive = model->positive,
                           .activation = model->activation,
                           .depth = model->depth,
                           .decision = model->decision,
                           .progress = model->progress};
    TRY(need_memory(twin->settings, error));
    TRY(encoder_copy(&twin->encoder, &model->encoder, error));
    for (size_t i = 0; i < model->depth; i++)
        TRY(need_memory(
            layer_init_like(&twin->layers[i], &model->layers[i], model_real_size(model)), error));
    model_assign(twin, twin->layers, model->layers);
    for (enum state state = 0; state < STATE_COUNT; state++)
        if (model->state[state][0].weights) {
            TRY(model_add_state(twin, state, error));
            model_assign(twin, twin->state[state], model->state[state]);
        }
    return PERCEP_OK;
}

/* `negative` multiplies the one output of two classes to give that of the negative class. */
static bool widen(const percep_model *model, const struct dictionary *classes, struct layer *layer,
                  double negative) {
    const struct dictionary *old = model_classes(model);
    struct layer wider;
    bool made =
        layer_init(&wider, classes->size, layer->width, layer->slots, model_real_size(model));
    for (size_t k = 0; made && k < old->size; k++)
        layer_add_output(&wider, dictionary_find(classes, dictionary_span(old, k)), layer,
                         old->size == 2 ? 0 : k,
                         old->size == 2 && k != model->positive ? negative : 1,
                         model_real_size(model));
    wider.factor = layer->factor;
    layer_free(layer);
    *layer = wider;
    return made;
}

percep_status model_replace_classes(percep_model *model, struct dictionary *classes,
                                    percep_error *error) {
    const size_t last = model->depth - 1;
    if (classes->size == 2) {
        model->positive =
            dictionary_find(classes, dictionary_span(model_classes(model), model->positive));
    } else {
        TRY(need_memory(widen(model, classes, &model->layers[last], -1), error));
        for (enum state state = 0; state < STATE_COUNT; state++) {
            bool squares = state == STATE_EXTRA && model->depth > 1;
            if (model->state[state][last].weights)
                TRY(need_memory(widen(model, classes, &model->state[state][last], squares ? 1 : -1),
                                error));
        }
    }
    dictionary_free(&model->encoder.schema.classes);
    model->encoder.schema.classes = *classes;
    *classes = (struct dictionary){0};
    return PERCEP_OK;
}

const percep_schema *percep_model_schema(const percep_model *model) {
    return &model->encoder.schema;
}

size_t percep_model_classes(const percep_model *model) {
    return model_classes(model)->size;
}

const char *percep_model_class(const percep_model *model, size_t index) {
    return index < model_classes(model)->size ? dictionary_name(model_classes(model), index) : NULL;
}

size_t percep_model_scores(const percep_model *model) {
    return scores_for(model_classes(model)->size);
}

size_t percep_model_features(const percep_model *model) {
    return features_count(&model->encoder);
}

void percep_model_free(percep_model *model) {
    if (!model)
        return;
    for (size_t i = 0; i < model->depth; i++) {
        layer_free(&model->layers[i]);
        for (enum state state = 0; state < STATE_COUNT; state++)
            layer_free(&model->state[state][i]);
    }
    encoder_free(&model->encoder);
    json_decref(model->settings);
    free(model);
}
