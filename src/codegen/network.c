#include "codegen/network.h"
#include "data/buckets.h"
#include "encode/crosses.h"
#include "encode/curves.h"
#include "encode/numbers.h"
#include "model/kernel.h"

#include <float.h>
#include <math.h>

/* A sparse feature keeps only its typical size. Few values exceed this many times that. */
enum { SPARSE_REACH = 16 };

static percep_input input_of(const struct encoder *encoder, const struct feature *feature,
                             size_t row) {
    percep_input input = {feature->column, feature->input, row, .shift = feature->shift,
                          .scale = feature->scale};
    if (feature->role == ROLE_CATEGORY) {
        input.levels = MAX(encoder->schema.levels[feature->input].size, 1);
    } else if (feature->dense) {
        input.fill = feature->fill;
        input.low = feature->low;
        input.high = feature->high;
    } else {
        input.sparse = true;
        input.high = feature->scaled ? SPARSE_REACH / feature->scale : 1;
        input.low = -input.high;
    }
    return input;
}

/* Moves the pieces of curves from beside their columns to just before the indicators. */
static bool gather_pieces(struct buffer *all) {
    struct buffer sorted = {};
    const struct feature *features = (const struct feature *)all->bytes;
    for (int part = 0; part < 3; part++)
        for (size_t i = 0; i < all->size / sizeof *features; i++)
            if (part == (features[i].piece ? 1 : 2 * feature_marks_missing(&features[i])))
                feature_add(&sorted, features[i]);
    buffer_free(all);
    *all = sorted;
    return !all->failed;
}

/* A category column that was empty in training has no feature, yet keeps its place among the
 * inputs. It gets one level, without weights. */
static bool list_features(const struct encoder *encoder, struct buffer *all) {
    const percep_schema *schema = &encoder->schema;
    if (!features_list(encoder, false, all))
        return false;
    while (all->size && ((const struct feature *)(all->bytes + all->size))[-1].crossed)
        all->size -= sizeof(struct feature);
    if (piece_count(encoder) && !gather_pieces(all))
        return false;
    for (size_t column = 0, category = 0, row = 0; column < schema->names.size; column++) {
        row += schema_role(schema, column) == ROLE_NUMBER;
        if (schema_role(schema, column) != ROLE_CATEGORY)
            continue;
        size_t levels = schema->levels[category].size;
        if (!levels) {
            if (!buffer_extend(all, sizeof(struct feature)))
                return false;
            struct feature *place = (struct feature *)all->bytes + row;
            memmove(place + 1, place, all->size - (row + 1) * sizeof *place);
            *place =
                (struct feature){ROLE_CATEGORY, category, dictionary_name(&schema->names, column),
                                 .place = NONE, .scale = 1};
        }
        row += MAX(levels, 1);
        category++;
    }
    return true;
}

/* `features` gives the rows of the first layer, and is null for the others. */
static bool copy_layer(const percep_model *model, const struct layer *source,
                       const struct feature *features, size_t rows, percep_layer *layer) {
    *layer = (percep_layer){rows, source->outputs,
                            .bias = duplicate(source->bias, source->outputs, sizeof(double))};
    if (!layer->bias || !NEW(layer->weights, rows * layer->outputs))
        return false;
    for (size_t row = 0; row < rows; row++)
        for (size_t k = 0; k < layer->outputs && (!features || features[row].place != NONE); k++)
            layer->weights[row * layer->outputs + k] =
                source->factor * real_get(source->weights, model_real_size(model),
                                          features ? feature_weight_at(&features[row], source, k)
                                                   : layer_dense_at(source, k, row));
    return true;
}

/* Indicators come in the order of their numbers. */
static bool place_indicators(percep_network *network, const struct feature *indicators) {
    if (!NEW(network->indicators, network->indicator_count))
        return false;
    for (size_t j = 0, i = 0; j < network->input_count && i < network->indicator_count; j++)
        if (!network->inputs[j].levels && network->inputs[j].index == indicators[i].input)
            network->indicators[i++] = j;
    return true;
}

/* The library takes each piece's mean off it; here that is part of the bias. */
static bool place_pieces(percep_network *network, const struct feature *pieces) {
    const percep_layer *layer = network->layers;
    if (!NEW(network->pieces, network->piece_count))
        return false;
    for (size_t i = 0, j = 0; i < network->piece_count; i++) {
        while (network->inputs[j].levels || network->inputs[j].index != pieces[i].input)
            j++;
        network->pieces[i] = (percep_piece){j, pieces[i].low, pieces[i].high};
        for (size_t k = 0; k < layer->outputs; k++)
            layer->bias[k] -= pieces[i].shift *
                              layer->weights[(first_piece_row(network) + i) * layer->outputs + k];
    }
    return true;
}

static bool copy_kernel(const percep_model *model, const struct feature *features,
                        percep_network *network) {
    static const enum percep_kernel_function functions[] = {
        [KERNEL_RBF] = PERCEP_RBF, [KERNEL_LAPLACE] = PERCEP_LAPLACE, [KERNEL_POLY] = PERCEP_POLY};
    const struct kernel source = kernel_of(model);
    const size_t stride = kernel_stride(source.count), size = model_real_size(model),
                 outputs = percep_model_scores(model);
    percep_kernel *kernel = &network->kernel;
    *kernel = (percep_kernel){functions[source.function],
                              source.count,
                              network->layers->rows - network->piece_count,
                              source.degree,
                              source.gamma,
                              .softness = source.softness};
    if (!NEW(kernel->landmarks, kernel->count * kernel->features) ||
        !NEW(kernel->weights, kernel->count * outputs) || !NEW(kernel->sums, kernel->count))
        return false;
    for (size_t i = 0; i < kernel->count; i++) {
        for (size_t j = 0; j < kernel->features; j++) {
            const struct feature *feature =
                &features[j + (j < first_piece_row(network) ? 0 : network->piece_count)];
            if (feature->place == NONE)
                continue;
            const double z =
                real_get(source.landmarks, size,
                         (feature->place + (feature->dense ? 0 : source.columns)) * stride + i);
            kernel->landmarks[i * kernel->features + j] = z;
            kernel->sums[i] += kernel_scalar_term(source.function, 0, z);
        }
        for (size_t k = 0; k < outputs; k++)
            kernel->weights[i * outputs + k] =
                real_get(kernel_weights(model), size, k * stride + i);
    }
    return true;
}

static size_t input_of_side(const percep_network *network, const percep_schema *schema,
                            size_t side) {
    size_t j = 0;
    while (network->inputs[j].index + (network->inputs[j].levels ? schema->numbers : 0) != side)
        j++;
    return j;
}

static bool copy_crosses(const percep_model *model, percep_network *network) {
    const struct encoder *encoder = &model->encoder;
    const struct transformer *transformer = encoder->transformers[TRANSFORM_crosses];
    const struct layer *layer = model->layers;
    const struct cross *crosses = crosses_of(encoder, &network->cross_count);
    if (!NEW(network->crosses, network->cross_count) ||
        !NEW(network->cross_weights, transformer->slots * layer->outputs))
        return false;
    for (size_t i = 0; i < network->cross_count; network->cross_rows += crosses[i++].slots)
        network->crosses[i] =
            (percep_cross){input_of_side(network, &encoder->schema, crosses[i].a),
                           input_of_side(network, &encoder->schema, crosses[i].b),
                           network->cross_rows, crosses[i].slots, cross_stride(encoder, i)};
    for (size_t at = 0; at < network->cross_rows * layer->outputs; at++)
        network->cross_weights[at] =
            real_get(layer->weights, model_real_size(model),
                     layer_sparse_at(layer, at % layer->outputs,
                                     transformer->first_slot + at / layer->outputs));
    return true;
}

static bool lower(const percep_model *model, const struct feature *features, size_t rows,
                  percep_network *network) {
    if (!NEW(network->inputs, rows) || !NEW(network->levels, rows) ||
        !NEW(network->layers, model->depth))
        return false;
    for (size_t row = 0; row < rows; row++)
        network->levels[row] = features[row].level;
    network->indicator_count = model->encoder.transformers[TRANSFORM_missing]->slots;
    const size_t first_indicator = rows - network->indicator_count;
    network->piece_count = piece_count(&model->encoder);
    for (size_t row = 0; row < first_indicator - network->piece_count;
         row += input_rows(&network->inputs[network->input_count++]))
        network->inputs[network->input_count] = input_of(&model->encoder, &features[row], row);
    if (!place_indicators(network, features + first_indicator))
        return false;
    network->depth = model->depth;
    for (size_t i = 0; i < network->depth; rows = network->layers[i++].outputs)
        if (!copy_layer(model, &model->layers[i], i ? nullptr : features, rows,
                        &network->layers[i]))
            return false;
    if (!place_pieces(network, features + first_piece_row(network)) ||
        !copy_crosses(model, network) ||
        (model->kind == &kernel_kind && !copy_kernel(model, features, network)))
        return false;
    if (percep_model_scores(model) == 1)
        network->layers[network->depth - 1].bias[0] -= model->decision.threshold;
    network->positive = model->positive;
    network->slope = model->decision.slope;
    network->offset = model->decision.offset;
    return true;
}

void network_break_ties(const percep_model *model, double share, percep_network *network) {
    const percep_layer *layer = network->layers;
    double reach = 0;
    if (!model->score_places)
        return;
    for (size_t k = 0; k < layer->outputs; k++) {
        double sum = fabs(layer->bias[k]);
        for (const percep_input *input = network->inputs;
             input < network->inputs + network->input_count; input++) {
            double weight = 0;
            for (size_t row = input->row; row < input->row + input_rows(input); row++)
                weight = fmax(weight, fabs(layer->weights[row * layer->outputs + k]));
            sum += weight * (input->levels ? 1 : fmax(input->high, -input->low));
        }
        reach = fmax(reach, sum);
    }
    for (size_t k = 0; k < layer->outputs; k++)
        layer->bias[k] += share * reach * (layer->outputs == 1 ? 1 : -(double)k);
}

percep_status need_exportable_target(const percep_model *model, const char *purpose,
                                     percep_error *error) {
    if (model_target(model) == TARGET_CLASS)
        return PERCEP_OK;
    return fail(error, PERCEP_BAD_MODEL,
                "%s gives one class a row, and this model gives a %s of them; link with libpercep",
                purpose, target_names[model_target(model)]);
}

percep_status network_of(const percep_model *model, const char *purpose, percep_network **network,
                         percep_error *error) {
    static const percep_activation activations[] = {[ACTIVATION_RELU] = PERCEP_RELU,
                                                    [ACTIVATION_TANH] = PERCEP_TANH,
                                                    [ACTIVATION_LOGISTIC] = PERCEP_LOGISTIC};
    const percep_schema *schema = &model->encoder.schema;
    const char *text = schema->texts ? schema_input_name(schema, ROLE_TEXT, 0) : nullptr;
    *network = nullptr;
    TRY(need_exportable_target(model, purpose, error));
    if (schema->texts)
        return fail(error, PERCEP_BAD_MODEL,
                    "%s takes numbers and categories, and column '%s' is free text; train with "
                    "--ignore or --categorical for it, or link with libpercep",
                    purpose, text ? text : "text");
    if (model->encoder.transformers[TRANSFORM_crosses]->slots &&
        (schema->indexed || !model->kind->linear || !scaler_all_dense(numbers_of(&model->encoder))))
        return fail(error, PERCEP_BAD_MODEL,
                    "%s takes crosses only of a table's columns, without hidden layers; link with "
                    "libpercep",
                    purpose);
    for (size_t j = 0; j < schema->categories; j++)
        if (count_buckets(&schema->levels[j]))
            return fail(error, PERCEP_BAD_MODEL,
                        "%s numbers each category, and column '%s' is hashed; link with libpercep",
                        purpose, schema_input_name(schema, ROLE_CATEGORY, j));
    if (model->settings.signal)
        return fail(error, PERCEP_BAD_MODEL,
                    "%s takes columns, and a model of signals exports only as C", purpose);
    if (model->settings.keep == KEEP_VOTED)
        return fail(error, PERCEP_BAD_MODEL,
                    "%s takes one set of weights, and a voted model has one for every update; "
                    "--keep average predicts much the same",
                    purpose);

    struct buffer features = {};
    if (NEW(*network, 1) && list_features(&model->encoder, &features) &&
        lower(model, (struct feature *)features.bytes, features.size / sizeof(struct feature),
              *network)) {
        (*network)->activation = activations[model->settings.activation];
        network_break_ties(model, 2 * FLT_EPSILON, *network);
    } else {
        percep_network_free(*network);
        *network = nullptr;
    }
    buffer_free(&features);
    return need_memory(*network, error);
}

percep_status percep_model_network(const percep_model *model, percep_network **network,
                                   percep_error *error) {
    return network_of(model, "an export", network, error);
}

void percep_network_free(percep_network *network) {
    if (!network)
        return;
    for (size_t i = 0; i < network->depth; i++) {
        free(network->layers[i].weights);
        free(network->layers[i].bias);
    }
    free(network->layers);
    free(network->inputs);
    free(network->indicators);
    free(network->pieces);
    free(network->crosses);
    free(network->cross_weights);
    free(network->kernel.landmarks);
    free(network->kernel.weights);
    free(network->kernel.sums);
    free((void *)network->levels);
    free(network);
}
