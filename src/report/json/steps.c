#include "report/json/steps.h"

/* One of the doubles of struct unit_step, for each unit of a layer. */
static json_t *json_units(const struct step_log *log, const struct step *step, size_t layer,
                          size_t offset) {
    json_t *list = json_array();
    for (size_t k = 0; k < log->units[layer]; k++) {
        const char *unit = (const char *)step_unit(log, step, layer, k);
        json_push(&list, json_finite(*(const double *)(unit + offset)));
    }
    return list;
}

#define UNITS(field) json_units(log, step, layer, offsetof(struct unit_step, field))

static void put_layer(json_t **object, const struct step_log *log, const struct step *step,
                      size_t layer) {
    if (step->epoch && log->depth > 1) {
        json_put(object, "sums", UNITS(values.sum));
        json_put(object, "activations", UNITS(values.activation));
        json_put(object, "deltas", UNITS(values.delta));
    }
    json_t *weights = json_array();
    for (size_t k = 0; k < log->units[layer]; k++)
        json_push(&weights,
                  json_reals(step_unit(log, step, layer, k)->weights, step_fan_in(log, layer)));
    json_put(object, "weights", weights);
    json_put(object, "bias", UNITS(bias));
}

static void put_row(json_t **object, const struct step_log *log, const struct model_outline *model,
                    const struct step *step) {
    const size_t layer = log->depth - 1;
    const bool two = log->units[layer] == 1;
    const int negative = log->depth > 1 ? 0 : -1;
    json_put(object, "epoch", json_count(step->epoch));
    json_put(object, "row", json_count(step->row));
    json_put(object, "inputs", json_reals(step_inputs(step), log->inputs.count));
    json_put(object, "target",
             two ? json_integer(step->class == model->positive ? 1 : negative)
                 : json_string(model->classes.of[step->class]));
    json_put(object, "score",
             two ? json_finite(step_unit(log, step, layer, 0)->values.sum) : UNITS(values.sum));
    json_put(object, "verdict", json_string(step->prediction == step->class ? "right" : "wrong"));
    json_put(object, "updated", json_boolean(step->updated));
}

static json_t *json_step(const struct step_log *log, const struct model_outline *model,
                         const struct step *step) {
    json_t *object = json_object();
    if (step->epoch)
        put_row(&object, log, model, step);
    if (log->depth == 1) {
        put_layer(&object, log, step, 0);
        return object;
    }
    json_t *layers = json_array();
    for (size_t layer = 0; layer < log->depth; layer++) {
        json_t *entry = json_object();
        put_layer(&entry, log, step, layer);
        json_push(&layers, entry);
    }
    json_put(&object, "layers", layers);
    return object;
}

void json_put_steps(json_t **object, const struct step_log *log,
                    const struct model_outline *model) {
    json_t *steps = json_array();
    for (size_t i = 1; i < step_count(log); i++)
        json_push(&steps, json_step(log, model, step_at(log, i)));
    json_put(object, "inputs", json_texts(log->inputs));
    json_put(object, "start", json_step(log, model, step_at(log, 0)));
    json_put(object, "steps", steps);
    json_put(object, "omitted_steps", json_count(log->omitted));
}
