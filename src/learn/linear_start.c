#include "learn/linear_start.h"

#include "base/number.h"
#include "base/random.h"
#include "learn/multiplicative.h"

/* How many weights each unit of a layer has. */
static size_t fan_in(const percep_model *model, const struct raw_weights *raw, size_t depth) {
    return depth ? model->layers[depth - 1].outputs : raw->count;
}

/* What feeds a unit: a feature or, in a later layer, a unit of the one before. */
static struct feature input_of(const struct raw_weights *raw, size_t depth, size_t index) {
    return depth ? (struct feature){.dense = true, .place = index, .scale = 1, .used = true}
                 : raw->features[index];
}

static void start_at_random(const struct training *training, const struct raw_weights *raw) {
    percep_model *model = training->model;
    struct random random = random_stream(training->settings.seed, RANDOM_START, 0);
    for (size_t depth = 0; depth < model->depth; depth++) {
        struct layer *layer = &model->layers[depth];
        for (size_t k = 0; k < layer->outputs; k++) {
            for (size_t i = 0; i < fan_in(model, raw, depth); i++) {
                const struct feature input = input_of(raw, depth, i);
                if (input.used)
                    real_set(layer->weights, model_real_size(model),
                             feature_weight_at(&input, layer, k), random_unit(&random) - 0.5);
            }
            layer->bias[k] = training->settings.no_bias ? 0 : random_unit(&random) - 0.5;
        }
    }
}

static percep_status take_number(struct span *rest, double *value, percep_error *error) {
    struct span item = span_trim(span_take(rest, ','));
    if (number_parse(item.start, item.size, '.', value))
        return PERCEP_OK;
    return fail(error, PERCEP_BAD_USAGE, "--init takes zero, random or numbers, not '%.*s'",
                SPAN_SHOWN(item));
}

static percep_status count_given(const struct training *training, const struct raw_weights *raw,
                                 bool *with_bias, percep_error *error) {
    const percep_model *model = training->model;
    size_t given = 1, weights = 0, units = 0;
    double value = 0;
    for (struct span all = span_of(training->settings.init); all.size; given += all.size > 0)
        TRY(take_number(&all, &value, error));
    for (size_t depth = 0; depth < model->depth; depth++) {
        units += model->layers[depth].outputs;
        weights += model->layers[depth].outputs * fan_in(model, raw, depth);
    }
    *with_bias = given == weights + units;
    if (*with_bias || (training->settings.no_bias && given == weights))
        return PERCEP_OK;
    if (model->depth > 1)
        return fail(error, PERCEP_BAD_USAGE,
                    "--init needs %zu numbers, the weights and then the bias of each of %zu units "
                    "from the first hidden one on, and it has %zu",
                    weights + units, units, given);
    return fail(error, PERCEP_BAD_USAGE,
                "--init needs %zu weight%s and then a bias%s, and it has %zu number%s", raw->count,
                plural(raw->count), raw->outputs > 1 ? " for each class" : "", given,
                plural(given));
}

/* The user's weights are in raw units, as `show` prints them. */
static percep_status start_as_given(const struct training *training, const struct raw_weights *raw,
                                    percep_error *error) {
    percep_model *model = training->model;
    struct span rest = span_of(training->settings.init);
    bool with_bias = false;
    TRY(count_given(training, raw, &with_bias, error));
    for (size_t depth = 0; depth < model->depth; depth++) {
        struct layer *layer = &model->layers[depth];
        for (size_t k = 0; k < layer->outputs; k++) {
            double weight = 0, bias = 0;
            for (size_t i = 0; i < fan_in(model, raw, depth); i++) {
                const struct feature input = input_of(raw, depth, i);
                TRY(take_number(&rest, &weight, error));
                if (input.place != NONE)
                    real_set(layer->weights, model_real_size(model),
                             feature_weight_at(&input, layer, k), weight / input.scale);
                layer->bias[k] += weight * input.shift;
            }
            if (with_bias)
                TRY(take_number(&rest, &bias, error));
            if (bias != 0 && training->settings.no_bias)
                return fail(error, PERCEP_BAD_USAGE,
                            "with --no-bias, the bias in --init must be 0");
            layer->bias[k] += bias;
        }
    }
    return PERCEP_OK;
}

percep_status linear_initialise(struct training *training, percep_error *error) {
    const char *init = training->settings.init;
    if (strcmp(init, "zero") == 0)
        return PERCEP_OK;
    struct raw_weights raw;
    percep_status status =
        raw_weights_of(training->model, !training->model->encoder.schema.indexed, &raw, error);
    if (status == PERCEP_OK && strcmp(init, "random") != 0)
        status = start_as_given(training, &raw, error);
    else if (status == PERCEP_OK && rule_named(training->settings.rule)->multiply)
        multiplicative_start(training->model, &raw);
    else if (status == PERCEP_OK)
        start_at_random(training, &raw);
    raw_weights_free(&raw);
    return status;
}
