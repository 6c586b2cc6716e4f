#include "store/layout.h"

#include <stdio.h>

static void add(struct buffer *tensors, const char *prefix, const char *name,
                struct tensor tensor) {
    (void)snprintf(tensor.name, sizeof tensor.name, "%s%s", prefix, name);
    if (tensor.rows && tensor.columns)
        buffer_add(tensors, &tensor, sizeof tensor);
}

static void add_row(struct buffer *tensors, const char *prefix, const char *name, const char *type,
                    const void *items, size_t bytes) {
    add(tensors, prefix, name,
        (struct tensor){"", type, (void *)items, 1, bytes / tensor_item_size(type), 0});
}

static void add_layers(struct buffer *tensors, const percep_model *model, const char *state,
                       const struct layer *layers) {
    const size_t real_size = model_real_size(model);
    const char *type = real_size == sizeof(float) ? "F32" : "F64";
    for (size_t i = 0; i < model->depth; i++) {
        const struct layer *layer = &layers[i];
        char prefix[40];
        (void)snprintf(prefix, sizeof prefix, "%.15s%slayer%u.", state, *state ? "." : "",
                       (unsigned)i);
        size_t inputs = i ? layers[i - 1].outputs : model->encoder.columns;
        char *sparse = (char *)layer->weights + layer_sparse_at(layer, 0, 0) * real_size;
        add(tensors, prefix, "dense",
            (struct tensor){"", type, layer->weights, layer->outputs, inputs, layer->width});
        add(tensors, prefix, "sparse",
            (struct tensor){"", type, sparse, layer->slots, layer->outputs, layer->stride});
        add_row(tensors, prefix, "bias", "F64", layer->bias, layer->outputs * sizeof(double));
    }
}

static void add_arrays(struct buffer *tensors, const struct array_name *names,
                       const struct buffer *arrays, unsigned left_out) {
    for (size_t i = 0; i < MOST_ARRAYS && names[i].name; i++)
        if (!(left_out >> i & 1))
            add_row(tensors, "", names[i].name, names[i].type, arrays[i].bytes, arrays[i].size);
}

void layout_list(const percep_model *model, const struct saved_progress *progress, bool with_state,
                 struct buffer *tensors) {
    add_row(tensors, "", "decision", "F64", &model->decision, sizeof model->decision);
    add_row(tensors, "", "course", "F64", progress, sizeof *progress);
    add_layers(tensors, model, "", model->layers);
    for (size_t s = 0; with_state && s < model->state_count; s++)
        add_layers(tensors, model, model->states[s].name, model->states[s].layers);
    for (size_t t = 0; t < TRANSFORM_COUNT; t++) {
        const struct transformer *transformer = model->encoder.transformers[t];
        add_arrays(tensors, transformer->transform->arrays, transformer->arrays, 0);
    }
    add_arrays(tensors, model->kind->arrays, model->arrays,
               with_state ? 0 : model->kind->training_arrays);
}
