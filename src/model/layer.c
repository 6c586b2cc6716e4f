#include "model/layer.h"

bool layer_init(struct layer *layer, size_t outputs, size_t width, size_t slots, size_t real_size) {
    size_t stride = outputs == 1 ? 1 : round_up(outputs, LINE_BYTES / real_size);
    *layer = (struct layer){.outputs = outputs,
                            .width = width,
                            .slots = slots,
                            .stride = stride,
                            .count = outputs * width + slots * stride,
                            .factor = 1};
    /* Touching more than the machine has would get the process killed, with no message. */
    if (layer->count > (1U << 26) && layer->count > memory_limit() / 4 / real_size)
        return false;
    layer->weights = allocate(layer->count, real_size);
    return layer->weights && NEW(layer->bias, outputs);
}

bool layer_init_like(struct layer *layer, const struct layer *shape, size_t real_size) {
    return layer_init(layer, shape->outputs, shape->width, shape->slots, real_size);
}

void layer_assign(struct layer *layer, const struct layer *source, size_t real_size) {
    memcpy(layer->weights, source->weights, source->count * real_size);
    memcpy(layer->bias, source->bias, source->outputs * sizeof *source->bias);
    layer->factor = source->factor;
}

static void add_weight(struct layer *layer, size_t at, double amount, size_t real_size) {
    real_set(layer->weights, real_size, at, real_get(layer->weights, real_size, at) + amount);
}

void layer_add_output(struct layer *layer, size_t output, const struct layer *source,
                      size_t source_output, double times, size_t real_size) {
    for (size_t j = 0; j < source->width; j++)
        add_weight(
            layer, layer_dense_at(layer, output, j),
            times * real_get(source->weights, real_size, layer_dense_at(source, source_output, j)),
            real_size);
    for (size_t j = 0; j < source->slots; j++)
        add_weight(
            layer, layer_sparse_at(layer, output, j),
            times * real_get(source->weights, real_size, layer_sparse_at(source, source_output, j)),
            real_size);
    layer->bias[output] += times * source->bias[source_output];
}

bool layer_finite(const struct layer *layer, size_t real_size) {
    return reals_finite(layer->weights, real_size, layer->count) &&
           reals_finite(layer->bias, sizeof(double), layer->outputs);
}

void layer_free(struct layer *layer) {
    free(layer->weights);
    free(layer->bias);
    *layer = (struct layer){};
}
