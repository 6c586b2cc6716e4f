#include "select/merge.h"

#include "learn/compose.h"
#include "model/kernel.h"

/* A linear score s passes a layer of ReLUs as two units, since s = max(s, 0) - max(-s, 0). These
 * are the last units. */
static void add_linear(percep_model *model, const percep_model *part, double weight) {
    const size_t outputs = percep_model_scores(model), size = model_real_size(model);
    struct layer *first = model->layers;
    for (size_t k = 0; k < outputs; k++) {
        if (model->depth == 1)
            layer_add_output(first, k, part->layers, k, weight, size);
        for (size_t side = 0; model->depth > 1 && side < 2; side++) {
            const size_t unit = first->outputs - 2 * (outputs - k) + side;
            layer_add_output(first, unit, part->layers, k, side ? -weight : weight, size);
            real_set(first[1].weights, size, layer_dense_at(&first[1], k, unit), side ? -1 : 1);
        }
    }
}

static void add_network(percep_model *model, const percep_model *part, double weight) {
    for (size_t i = 0; i < 2; i++)
        for (size_t k = 0; k < part->layers[i].outputs; k++)
            layer_add_output(&model->layers[i], k, &part->layers[i], k, i ? weight : 1,
                             model_real_size(model));
}

static percep_status add_kernel(percep_model *model, const percep_model *part, double weight,
                                percep_error *error) {
    const struct kernel kernel = kernel_of(part);
    const size_t outputs = percep_model_scores(model);
    TRY(kernel_attach(model, &kernel, error));
    model->encoder.simd->add_scaled(kernel_weights(model), weight, kernel_weights(part),
                                    outputs * kernel_stride(kernel.count));
    for (size_t k = 0; k < outputs; k++)
        model->layers[model->depth - 1].bias[k] += weight * part->layers->bias[k];
    return PERCEP_OK;
}

percep_status models_merge(percep_model *const *parts, const double *weights, size_t count,
                           percep_options *more, percep_model **model, percep_error *error) {
    const percep_model *widest = nullptr;
    size_t units = 0, linear_units = 0;
    for (size_t i = 0; i < count; i++) {
        if (!parts[i])
            continue;
        if (!widest || parts[i]->encoder.columns > widest->encoder.columns)
            widest = parts[i];
        if (parts[i]->kind->linear)
            linear_units = 2 * percep_model_scores(parts[i]);
        else if (parts[i]->kind == &kernel_kind)
            TRY(options_copy_named(more, &parts[i]->settings, "kernel|gamma", error));
        else
            units = parts[i]->layers->outputs;
    }
    TRY(need_consistent(widest, error));
    if (units)
        TRY(options_put(more, "hidden", number_format((double)(units + linear_units)).text, error));
    TRY(model_from_base(widest, more, model, error));
    for (size_t i = 0; i < count; i++) {
        if (!parts[i])
            continue;
        TRY(need_consistent(parts[i]->encoder.slots == widest->encoder.slots, error));
        if (parts[i]->kind->linear)
            add_linear(*model, parts[i], weights[i]);
        else if (parts[i]->kind == &kernel_kind)
            TRY(add_kernel(*model, parts[i], weights[i], error));
        else
            add_network(*model, parts[i], weights[i]);
    }
    return PERCEP_OK;
}
