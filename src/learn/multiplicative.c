#include "learn/multiplicative.h"

#include "base/number.h"

#include <float.h>

void multiplicative_start(percep_model *model, const struct raw_weights *raw) {
    struct layer *layer = model->layers;
    for (size_t k = 0; k < raw->outputs; k++) {
        for (size_t i = 0; i < raw->count; i++)
            if (raw->features[i].place != NONE)
                real_set(layer->weights, model_real_size(model),
                         feature_weight_at(&raw->features[i], layer, k), 1);
        layer->bias[k] = -(double)raw->count;
    }
}

percep_status multiplicative_check_weights(const struct training *training, percep_error *error) {
    const percep_model *model = training->model;
    const struct layer *layer = model_state(model, STATE_CURRENT);
    if (model->encoder.schema.texts)
        return fail(error, PERCEP_BAD_DATA,
                    "--rule %s takes inputs of 0 and 1, and the features of free text are not",
                    training->settings.rule);
    bool fit = true;
    for (size_t i = 0; i < layer->count; i++)
        fit &= real_get(layer->weights, model_real_size(model), i) >= 0;
    for (size_t k = 0; k < layer->outputs; k++)
        fit &= layer->bias[k] < 0;
    if (fit)
        return PERCEP_OK;
    if (model->progress.epochs)
        return fail(error, PERCEP_BAD_USAGE,
                    "--rule %s cannot go on with a new class, or from negative weights",
                    training->settings.rule);
    return fail(error, PERCEP_BAD_USAGE,
                "for --rule %s, --init takes weights that are not negative and then minus the "
                "threshold, such as 1,1,1,-3",
                training->settings.rule);
}

static percep_status refuse_input(const struct training *training, bool dense, size_t place,
                                  double value, percep_error *error) {
    struct buffer list = {}, name = {};
    const bool listed = features_list(&training->model->encoder, false, &list);
    const struct feature *features = (const struct feature *)list.bytes;
    for (size_t i = 0; listed && i < list.size / sizeof *features; i++)
        if (features[i].dense == dense && features[i].place == place)
            feature_name(&features[i], &name);
    error_set(error, PERCEP_BAD_DATA,
              "--rule %s takes inputs of 0 and 1, and column '%s' has %s or a missing cell; "
              "--categorical gives each value an input of its own",
              training->settings.rule, buffer_string(&name), number_format_rounded(value, 6).text);
    const bool named = listed && !name.failed;
    buffer_free(&list);
    buffer_free(&name);
    return named ? PERCEP_BAD_DATA : fail_memory(error);
}

percep_status multiplicative_check_rows(const struct training *training,
                                        const struct labelled_batch *labelled,
                                        percep_error *error) {
    const struct tile *tile = labelled->tile;
    const size_t real_size = model_real_size(training->model);
    for (size_t row = 0; labelled->weights && row < tile->rows; row++)
        if (labelled->weights[row] != 1)
            return fail(error, PERCEP_BAD_USAGE,
                        "--rule %s has no steps to weigh, so rows cannot have weights",
                        training->settings.rule);
    for (size_t i = 0; i < tile->rows * tile->width; i++) {
        const double value = real_get(tile->dense, real_size, i);
        if (value != 0 && value != 1)
            return refuse_input(training, true, i % tile->width, value, error);
    }
    for (size_t i = 0; tile->starts && i < tile->starts[tile->rows]; i++) {
        const double value = real_get(tile->values, real_size, i);
        if (value != 0 && value != 1)
            return refuse_input(training, false, tile->slots[i], value, error);
    }
    return PERCEP_OK;
}

/* A weight that reached 0 could never rise again. */
static void move(struct lazy_weights *lazy, const struct rule *rule, size_t at, double step) {
    const size_t real_size = lazy->simd->real_size;
    const double old = real_get(lazy->current->weights, real_size, at);
    const double new = rule->multiply(old, step);
    if (new < (real_size == sizeof(float) ? FLT_MIN : DBL_MIN))
        return;
    real_set(lazy->current->weights, real_size, at, new);
    if (lazy->sum)
        real_set(lazy->sum->weights, real_size, at,
                 real_get(lazy->sum->weights, real_size, at) + lazy->counters->clock * (new - old));
}

void multiplicative_update(struct lazy_weights *lazy, const struct rule *rule,
                           const struct tile *tile, size_t row, struct update update) {
    const size_t real_size = lazy->simd->real_size;
    for (size_t j = 0; j < tile->width; j++)
        if (real_get(tile->dense, real_size, row * tile->width + j) != 0)
            move(lazy, rule, layer_dense_at(lazy->current, update.output, j), update.step);
    if (!tile->starts)
        return;
    for (size_t i = tile->starts[row]; i < tile->starts[row + 1]; i++)
        if (real_get(tile->values, real_size, i) != 0)
            move(lazy, rule, layer_sparse_at(lazy->current, update.output, tile->slots[i]),
                 update.step);
}
