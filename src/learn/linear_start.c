#include "learn/linear_start.h"

#include "base/number.h"
#include "base/random.h"

#include "model/weights.h"

static void start_at_random(const struct training *training, const struct raw_weights *raw) {
    struct layer *layer = &training->model->layers[0];
    struct random random = random_stream(training->settings.seed, RANDOM_START, 0);
    for (size_t k = 0; k < raw->outputs; k++) {
        for (size_t i = 0; i < raw->count; i++)
            if (raw->features[i].used)
                real_set(layer->weights, model_real_size(training->model),
                         feature_weight_at(&raw->features[i], layer, k),
                         random_unit(&random) - 0.5);
        layer->bias[k] = training->settings.no_bias ? 0 : random_unit(&random) - 0.5;
    }
}

static percep_status take_number(struct span *rest, double *value, percep_error *error) {
    struct span item = span_trim(span_take(rest, ','));
    if (number_parse(item.start, item.size, '.', value))
        return PERCEP_OK;
    return fail(error, PERCEP_BAD_USAGE, "--init takes zero, random or numbers, not '%.*s'",
                SPAN_SHOWN(item));
}

/* The user's weights are in raw units, as `show` prints them. */
static percep_status start_as_given(const struct training *training, const struct raw_weights *raw,
                                    percep_error *error) {
    struct layer *layer = &training->model->layers[0];
    struct span rest = span_of(training->settings.init);
    size_t given = 1;
    double value = 0;
    for (struct span all = rest; all.size; given += all.size > 0)
        TRY(take_number(&all, &value, error));
    bool with_bias = given == raw->outputs * (raw->count + 1);
    if (!with_bias && !(training->settings.no_bias && given == raw->outputs * raw->count))
        return fail(error, PERCEP_BAD_USAGE,
                    "--init needs %zu weight%s and then a bias%s, and it has %zu number%s",
                    raw->count, plural(raw->count), raw->outputs > 1 ? " for each class" : "",
                    given, plural(given));
    for (size_t k = 0; k < raw->outputs; k++) {
        for (size_t i = 0; i < raw->count; i++) {
            const struct feature *feature = &raw->features[i];
            TRY(take_number(&rest, &value, error));
            if (feature->place != NONE)
                real_set(layer->weights, model_real_size(training->model),
                         feature_weight_at(feature, layer, k), value / feature->scale);
            layer->bias[k] += value * feature->shift;
        }
        value = 0;
        if (with_bias)
            TRY(take_number(&rest, &value, error));
        if (value != 0 && training->settings.no_bias)
            return fail(error, PERCEP_BAD_USAGE, "with --no-bias, the bias in --init must be 0");
        layer->bias[k] += value;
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
    if (status == PERCEP_OK && strcmp(init, "random") == 0)
        start_at_random(training, &raw);
    else if (status == PERCEP_OK)
        status = start_as_given(training, &raw, error);
    raw_weights_free(&raw);
    return status;
}
