#include "model/grow.h"

#include "encode/numbers.h"

bool model_can_grow(const percep_model *model) {
    return !model->kind->score && encoder_can_grow(&model->encoder);
}

/* `places` has the new place of each old column, and then of each old slot. */
static void trace(const struct encoder *earlier, const struct encoder *grown, size_t *places) {
    for (size_t t = 0; t < TRANSFORM_COUNT; t++) {
        const struct transformer *old = earlier->transformers[t], *new = grown->transformers[t];
        size_t *slots = places + earlier->columns + old->first_slot;
        for (size_t j = 0; j < old->columns; j++)
            places[old->first_column + j] = new->first_column + j;
        for (size_t j = 0; j < old->slots; j++)
            slots[j] = new->first_slot + j;
        if (old->transform->trace_slots)
            old->transform->trace_slots(old, new, slots);
    }
}

static bool slot_is_zero(const struct layer *layer, size_t slot, size_t size) {
    size_t k = 0;
    while (k < layer->outputs &&
           real_get(layer->weights, size, layer_sparse_at(layer, k, slot)) == 0)
        k++;
    return k == layer->outputs;
}

static bool move_weights(struct layer *layer, const struct encoder *earlier,
                         const struct encoder *grown, const size_t *places) {
    const size_t size = earlier->simd->real_size, *slots = places + earlier->columns;
    struct layer wider;
    if (!layer_init(&wider, layer->outputs, grown->width, grown->slots, size)) {
        layer_free(&wider);
        return false;
    }
    for (size_t k = 0; k < layer->outputs; k++)
        for (size_t j = 0; j < earlier->columns; j++)
            real_set(wider.weights, size, layer_dense_at(&wider, k, places[j]),
                     real_get(layer->weights, size, layer_dense_at(layer, k, j)));
    for (size_t first = 0, end = 0; first < earlier->slots; first = end) {
        while (end < earlier->slots && slots[end] == slots[first] + (end - first))
            end++;
        /* Slots that become hashed can meet, and one that has learned nothing must not win. */
        if (end == first + 1 && slot_is_zero(layer, first, size))
            continue;
        memcpy((char *)wider.weights + layer_sparse_at(&wider, 0, slots[first]) * size,
               (char *)layer->weights + layer_sparse_at(layer, 0, first) * size,
               (end - first) * layer->stride * size);
    }
    memcpy(wider.bias, layer->bias, layer->outputs * sizeof *layer->bias);
    wider.factor = layer->factor;
    layer_free(layer);
    *layer = wider;
    return true;
}

/* Keeps the scores as they were under the old scaling. But a scaling that came from a few rows, or
 * that proves far too narrow, was a guess: to keep its effect would take a huge weight. */
static void rescale(struct layer *layer, const struct number_scaler *old,
                    const struct number_scaler *new) {
    const size_t size = old->base.simd->real_size;
    for (size_t j = 0; j < old->base.columns; j++) {
        const double scale = scaler_at(old, ARRAY_SCALE, j),
                     ratio = scale / scaler_at(new, ARRAY_SCALE, j),
                     moved = scaler_at(new, ARRAY_SHIFT, j) - scaler_at(old, ARRAY_SHIFT, j);
        if (scaler_at(old, ARRAY_PRESENT, j) < FEW_VALUES || !(ratio <= MOST_RESCALING) ||
            scaler_at(old, ARRAY_LOW, j) == scaler_at(old, ARRAY_HIGH, j))
            continue;
        for (size_t k = 0; k < layer->outputs; k++) {
            const double weight = real_get(layer->weights, size, layer_dense_at(layer, k, j));
            real_set(layer->weights, size, layer_dense_at(layer, k, j), weight * ratio);
            layer->bias[k] += layer->factor * weight * scale * moved;
        }
    }
}

static bool carry_over(percep_model *model, const struct encoder *grown, const char *squares,
                       const size_t *places) {
    const struct encoder *earlier = &model->encoder;
    const bool same_shape = grown->columns == earlier->columns && grown->slots == earlier->slots;
    for (size_t s = 0; s <= model->state_count; s++) {
        const bool is_state = s < model->state_count;
        struct layer *layer = is_state ? model->states[s].layers : model->layers;
        if (!is_state || !squares || strcmp(model->states[s].name, squares) != 0)
            rescale(layer, numbers_of(earlier), numbers_of(grown));
        if (!same_shape && !move_weights(layer, earlier, grown, places))
            return false;
    }
    return true;
}

percep_status model_grow(percep_model *model, struct encoder *grown, const char *squares,
                         percep_error *error) {
    size_t *places = allocate(model->encoder.columns + model->encoder.slots, sizeof *places);
    TRY(need_memory(places, error));
    trace(&model->encoder, grown, places);
    const bool carried = carry_over(model, grown, squares, places);
    free(places);
    TRY(need_memory(carried, error));
    encoder_move(&model->encoder, grown);
    return PERCEP_OK;
}
