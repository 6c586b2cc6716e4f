#include "learn/step_log.h"

#include "model/describe.h"
#include "objective/rule.h"
#include "parallel/communicator.h"

enum { MOST_WEIGHTS = 1000, MOST_BYTES = 8 << 20 };

static size_t unit_bytes(const struct step_log *log, size_t layer) {
    return sizeof(struct unit_step) + step_fan_in(log, layer) * sizeof(double);
}

static size_t bytes_before(const struct step_log *log, size_t layer) {
    size_t bytes = sizeof(struct step) + log->inputs.count * sizeof(double);
    for (size_t i = 0; i < layer; i++)
        bytes += log->units[i] * unit_bytes(log, i);
    return bytes;
}

struct unit_step *step_unit(const struct step_log *log, const struct step *step, size_t layer,
                            size_t unit) {
    return (struct unit_step *)((char *)step + bytes_before(log, layer) +
                                unit * unit_bytes(log, layer));
}

static double weight_of(const struct step_log *log, const percep_model *model, size_t depth,
                        size_t unit, size_t input) {
    const struct layer *layer = model_state(model, STATE_CURRENT) + depth;
    if (!depth && log->features[input].place == NONE)
        return 0;
    const size_t at = depth ? layer_dense_at(layer, unit, input)
                            : feature_weight_at(&log->features[input], layer, unit);
    return layer->factor * real_get(layer->weights, model_real_size(model), at);
}

/* A step with the present weights, and otherwise zeroed. null if there is no memory. */
static struct step *new_step(struct step_log *log, const percep_model *model) {
    struct step *step = buffer_extend(&log->steps, log->step_bytes);
    if (!step)
        return nullptr;
    memset(step, 0, log->step_bytes);
    for (size_t layer = 0; layer < log->depth; layer++)
        for (size_t k = 0; k < log->units[layer]; k++) {
            struct unit_step *unit = step_unit(log, step, layer, k);
            unit->bias = model_state(model, STATE_CURRENT)[layer].bias[k];
            for (size_t j = 0; j < step_fan_in(log, layer); j++)
                unit->weights[j] = weight_of(log, model, layer, k, j);
        }
    return step;
}

static percep_status list_inputs(struct step_log *log, const struct raw_weights *raw,
                                 percep_error *error) {
    size_t weights = raw->count * log->units[0];
    for (size_t layer = 1; layer < log->depth; layer++)
        weights += log->units[layer - 1] * log->units[layer];
    if (weights > MOST_WEIGHTS)
        return fail(error, PERCEP_BAD_USAGE,
                    "--steps shows up to %d weights, and this model has %zu; --trace shows each "
                    "epoch",
                    MOST_WEIGHTS, weights);
    log->inputs = describe_weights(raw, false, 0, &log->arena).features;
    log->features =
        arena_keep(&log->arena, duplicate(raw->features, raw->count, sizeof *raw->features));
    for (size_t j = 0; j < raw->count; j++)
        log->scaled |= raw->features[j].shift != 0 || raw->features[j].scale != 1;
    return need_memory(!log->arena.failed, error);
}

percep_status step_log_open(struct step_log *log, const percep_model *model,
                            const percep_options *settings, percep_error *error) {
    if (communicator_present(&settings->communicator))
        return fail(error, PERCEP_BAD_USAGE, "--steps follows one process, and --mpi has several");
    if (model->encoder.schema.texts)
        return fail(error, PERCEP_BAD_USAGE,
                    "--steps has a column for each feature, and free text has too many");
    log->has_margin = rule_named(settings->rule)->has_margin;
    log->depth = model->depth;
    for (size_t layer = 0; layer < log->depth; layer++)
        log->units[layer] = model->layers[layer].outputs;
    struct raw_weights raw;
    percep_status status = raw_weights_of(model, false, &raw, error);
    if (status == PERCEP_OK)
        status = list_inputs(log, &raw, error);
    raw_weights_free(&raw);
    TRY(status);
    log->step_bytes = bytes_before(log, log->depth);
    return need_memory(new_step(log, model), error);
}

static double input_of(const struct feature *feature, const struct tile *tile, size_t row,
                       size_t real_size) {
    if (feature->dense)
        return real_get(tile->dense, real_size, row * tile->width + feature->place);
    double sum = 0;
    for (size_t i = tile->starts[row]; i < tile->starts[row + 1]; i++)
        sum += tile->slots[i] == feature->place ? real_get(tile->values, real_size, i) : 0;
    return sum;
}

static size_t prediction_of(const percep_model *model, const struct unit_values *outputs) {
    const size_t count = percep_model_scores(model);
    size_t best = 0;
    if (count == 1)
        return outputs->sum >= 0 ? model->positive : !model->positive;
    for (size_t k = 1; k < count; k++)
        best = outputs[k].sum > outputs[best].sum ? k : best;
    return best;
}

percep_status step_log_add(struct step_log *log, const percep_model *model,
                           const struct labelled_batch *labelled, size_t row,
                           const struct unit_values *units, bool updated, percep_error *error) {
    if (log->steps.size >= MOST_BYTES) {
        log->omitted++;
        return PERCEP_OK;
    }
    struct step *step = new_step(log, model);
    TRY(need_memory(step, error));
    for (size_t j = 0; j < log->inputs.count; j++)
        step_inputs(step)[j] =
            input_of(&log->features[j], labelled->tile, row, model_real_size(model));
    for (size_t layer = 0; layer < log->depth; layer++)
        for (size_t k = 0; k < log->units[layer]; k++)
            step_unit(log, step, layer, k)->values = *units++;
    const struct rows *rows = labelled->rows;
    *step = (struct step){model->progress.epochs + 1,
                          block_row_number(rows->block, rows->index[row]) + 1,
                          (size_t)labelled->classes[row],
                          prediction_of(model, units - percep_model_scores(model)), updated};
    return PERCEP_OK;
}

void step_log_free(struct step_log *log) {
    arena_free(&log->arena);
    buffer_free(&log->steps);
}
