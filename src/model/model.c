#include "model/model.h"

#include "config/registry.h"

#include <math.h>
#include <stdio.h>

const char *const stop_names[STOP_COUNT] = {"unfinished", "converged", "max_epochs", "validation",
                                            "tolerance",  "optimum",   "plateau"};

#define DECLARE(name) extern const struct model_kind name##_kind;
#define LIST(name) &name##_kind,
MODEL_KINDS(DECLARE)

const struct model_kind linear_kind = {
    .name = "linear",
    .title = "perceptron",
    .own_options = OPTION_LINEAR,
    .linear = true,
    .arrays = {{"online", "F64"}, {"solver", "F64"}, {"errors", "F64"}},
    .training_arrays = 1U << ARRAY_SOLVER};

static const struct model_kind *const kinds[] = {MODEL_KINDS(LIST)};

const struct model_kind *model_kind_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (!strcmp(kinds[i]->name, name))
            return kinds[i];
    return nullptr;
}

const struct model_kind *model_kind_of(const percep_options *settings) {
    const struct model_kind *const *kind = kinds;
    while ((*kind)->target ? (*kind)->target != settings->target
                           : (*kind)->option && (!options_given(settings, (*kind)->option) ||
                                                 ((*kind)->wanted && !(*kind)->wanted(settings))))
        kind++;
    return *kind;
}

percep_status model_shape(const percep_options *settings, size_t classes, size_t sizes[MOST_LAYERS],
                          size_t *depth, percep_error *error) {
    const struct model_kind *kind = model_kind_of(settings);
    *depth = 0;
    if (kind->hidden_sizes)
        TRY(kind->hidden_sizes(settings, sizes, depth, error));
    if (settings->target == TARGET_SEQUENCE)
        sizes[(*depth)++] = classes; /* see model/tagger.h */
    sizes[(*depth)++] = scores_for(settings->target, classes);
    return PERCEP_OK;
}

percep_status model_new(percep_model **model, percep_error *error) {
    TRY(need_memory(NEW(*model, 1), error));
    options_init(&(*model)->settings, PERCEP_TRAIN);
    return PERCEP_OK;
}

percep_status model_add_layers(percep_model *model, const percep_options *settings,
                               percep_error *error) {
    const size_t real_size = model_real_size(model);
    size_t sizes[MOST_LAYERS] = {};
    TRY(model_shape(settings, model_classes(model)->size, sizes, &model->depth, error));
    model->kind = model_kind_of(settings);
    for (size_t i = 0; i < model->depth; i++) {
        size_t width = i ? round_up(sizes[i - 1], LINE_BYTES / real_size) : model->encoder.width;
        if (!layer_init(&model->layers[i], sizes[i], width, i ? 0 : model->encoder.slots,
                        real_size))
            return fail(error, PERCEP_NO_MEMORY, "out of memory for %zu weights",
                        model->layers[i].count);
    }
    return PERCEP_OK;
}

struct layer *model_state(const percep_model *model, const char *name) {
    for (size_t s = 0; s < model->state_count; s++)
        if (!strcmp(model->states[s].name, name))
            return (struct layer *)model->states[s].layers;
    return nullptr;
}

percep_status model_need_state(percep_model *model, const char *name, struct layer **layers,
                               percep_error *error) {
    if ((*layers = model_state(model, name)))
        return PERCEP_OK;
    if (model->state_count == MOST_STATES)
        return fail(error, PERCEP_BAD_MODEL, "the model has too many arrays");
    struct state *state = &model->states[model->state_count++];
    (void)snprintf(state->name, sizeof state->name, "%s", name);
    *layers = state->layers;
    for (size_t i = 0; i < model->depth; i++)
        TRY(need_memory(
            layer_init_like(&state->layers[i], &model->layers[i], model_real_size(model)), error));
    return PERCEP_OK;
}

void model_assign(const percep_model *model, struct layer *layers, const struct layer *source) {
    for (size_t i = 0; i < model->depth; i++)
        layer_assign(&layers[i], &source[i], model_real_size(model));
}

void model_restart(percep_model *model) {
    for (struct state *state = model->states; state < model->states + model->state_count; state++) {
        if (!strcmp(state->name, STATE_CURRENT) || !strcmp(state->name, STATE_AVERAGE)) {
            model_assign(model, state->layers, model->layers);
            continue;
        }
        for (size_t i = 0; strcmp(state->name, STATE_RATES) != 0 && i < model->depth; i++) {
            memset(state->layers[i].weights, 0, state->layers[i].count * model_real_size(model));
            memset(state->layers[i].bias, 0, state->layers[i].outputs * sizeof(double));
        }
    }
    buffer_free(&model->arrays[ARRAY_ERRORS]);
    model->score_places = 0;
    model->progress.fingerprint = -1;
    model->progress.best_errors = INFINITY;
    model->progress.counters = (struct counters){.factor = 1};
}

percep_status model_copy(const percep_model *model, percep_model **copy, percep_error *error) {
    TRY(model_new(copy, error));
    percep_model *twin = *copy;
    twin->positive = model->positive;
    twin->decision = model->decision;
    twin->score_places = model->score_places;
    twin->never_empty = model->never_empty;
    twin->progress = model->progress;
    TRY(options_copy(&twin->settings, &model->settings, 0, error));
    twin->settings.target = model_target(model);
    TRY(encoder_copy(&twin->encoder, &model->encoder, error));
    TRY(model_add_layers(twin, &twin->settings, error));
    model_assign(twin, twin->layers, model->layers);
    for (size_t s = 0; s < model->state_count; s++) {
        struct layer *layers = nullptr;
        TRY(model_need_state(twin, model->states[s].name, &layers, error));
        model_assign(twin, layers, model->states[s].layers);
    }
    TRY(need_memory(arrays_copy(twin->arrays, model->arrays), error));

    return twin->kind->prepare ? twin->kind->prepare(twin, error) : PERCEP_OK;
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
                         layer->outputs == 1 ? 0 : k,
                         layer->outputs == 1 && k != model->positive ? negative : 1,
                         model_real_size(model));
    wider.factor = layer->factor;
    layer_free(layer);
    *layer = wider;
    return made;
}

/* A tagger's second layer also has a column for each tag. */
static bool widen_steps(const percep_model *model, const struct dictionary *classes,
                        struct layer *layer) {
    const struct dictionary *old = model_classes(model);
    const size_t size = model_real_size(model);
    struct layer wider;
    const bool made =
        layer_init(&wider, layer->outputs, round_up(classes->size, LINE_BYTES / size), 0, size);
    for (size_t j = 0; made && j < old->size; j++)
        for (size_t k = 0, column = dictionary_find(classes, dictionary_span(old, j));
             k < layer->outputs; k++)
            real_set(wider.weights, size, layer_dense_at(&wider, k, column),
                     real_get(layer->weights, size, layer_dense_at(layer, k, j)));
    if (made)
        memcpy(wider.bias, layer->bias, layer->outputs * sizeof *layer->bias);
    layer_free(layer);
    *layer = wider;
    return made;
}

static bool widen_layers(const percep_model *model, const struct dictionary *classes,
                         struct layer *layers, double negative) {
    return widen(model, classes, &layers[model->depth - 1], negative) &&
           (model_target(model) != TARGET_SEQUENCE ||
            (widen(model, classes, layers, negative) && widen_steps(model, classes, &layers[1])));
}

percep_status model_replace_classes(percep_model *model, struct dictionary *classes,
                                    const char *squares, percep_error *error) {
    if (scores_for(model_target(model), classes->size) == 1) {
        model->positive =
            dictionary_find(classes, dictionary_span(model_classes(model), model->positive));
    } else {
        TRY(need_memory(widen_layers(model, classes, model->layers, -1), error));
        for (struct state *state = model->states; state < model->states + model->state_count;
             state++) {
            const double negative = squares && !strcmp(state->name, squares) ? 1 : -1;
            TRY(need_memory(widen_layers(model, classes, state->layers, negative), error));
        }
    }
    dictionary_free(&model->encoder.schema.classes);
    model->encoder.schema.classes = *classes;
    *classes = (struct dictionary){};
    return PERCEP_OK;
}

const percep_schema *percep_model_schema(const percep_model *model) {
    return &model->encoder.schema;
}

size_t percep_model_classes(const percep_model *model) {
    return model_classes(model)->size;
}

const char *percep_model_class(const percep_model *model, size_t index) {
    return index < model_classes(model)->size ? dictionary_name(model_classes(model), index)
                                              : nullptr;
}

size_t percep_model_scores(const percep_model *model) {
    return scores_for(model_target(model), model_classes(model)->size);
}

size_t percep_model_features(const percep_model *model) {
    return features_count(&model->encoder) - model->encoder.transformers[TRANSFORM_missing]->slots;
}

void percep_model_free(percep_model *model) {
    if (!model)
        return;

    arrays_free(model->arrays);

    for (size_t i = 0; i < model->depth; i++) {
        layer_free(&model->layers[i]);
        for (size_t s = 0; s < model->state_count; s++)
            layer_free(&model->states[s].layers[i]);
    }
    encoder_free(&model->encoder);
    options_clear(&model->settings);
    free(model);
}
