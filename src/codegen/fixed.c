/* A plan in integers: 16-bit inputs, weights and hidden units, and 32-bit sums. Every scale is a
 * power of two, so a model with small whole weights keeps even its ties. */
#include "base/number.h"
#include "base/random.h"
#include "codegen/plan.h"

#include <math.h>

enum {
    PROBES = 256,
    PROBE_SPARSE_INPUTS = 64,
    UNIT_HEADROOM = 4,
    MOST_UNIT_SHIFT = 16, /* brings any sum within 16 bits */
    TANH_OUTPUT_BITS = 15,
};

/* The largest exponent with size * 2^exponent <= limit. */
static int exponent_within(double size, double limit) {
    if (!isnormal(size))
        return 0;
    int exponent = ilogb(limit) - ilogb(size);
    return MIN(exponent - (ldexp(size, exponent) > limit), 1000);
}

/* A round number near the mean, where the values would otherwise share their high bits. */
static double offset_of(const struct plan_input *input) {
    double range = input->high - input->low;
    if (!isnormal(range) || MAX(input->high, -input->low) <= 8 * range)
        return 0;
    int digits = (int)(floor(log10(fabs(input->fill))) - floor(log10(range))) + 1;
    struct number_text rounded = number_format_rounded(input->fill, MIN(MAX(digits, 1), 17));
    double offset = 0;
    return number_parse(rounded.text, strlen(rounded.text), '.', &offset) ? offset : input->fill;
}

/* The training range takes at most half of an int16_t, which leaves room for larger values. */
static void scale_input(struct plan *plan, struct plan_input *input) {
    double offset = offset_of(input);
    double reach = input->levels ? 1 : MAX(input->high - offset, offset - input->low);
    plan_rebase(plan, input, offset, ldexp(1, exponent_within(reach, FIXED_ONE)));
}

/* logistic(x) = (1 + tanh(x / 2)) / 2, so one table serves both. */
static void logistic_as_tanh(struct plan *plan) {
    for (size_t i = 0; i < plan->depth; i++) {
        const struct plan_layer *layer = &plan->layers[i];
        double halving = i + 1 < plan->depth ? 0.5 : 1;
        for (size_t at = 0; at < layer->rows * layer->outputs; at++) {
            layer->bias[at % layer->outputs] += i ? layer->weights[at] / 2 : 0;
            layer->weights[at] *= i ? halving / 2 : halving;
        }
        for (size_t k = 0; k < layer->outputs; k++)
            layer->bias[k] *= halving;
    }
    plan->activation = ACTIVATION_TANH;
}

/* Rounds the weights, and moves the bias so that a row of means feels none of that. */
static void round_weights(const struct plan *plan, const struct plan_layer *layer, int exponent) {
    for (size_t k = 0; k < layer->outputs; k++)
        layer->bias[k] = ldexp(layer->bias[k], exponent);
    for (size_t at = 0; at < layer->rows * layer->outputs; at++)
        layer->weights[at] = ldexp(layer->weights[at], exponent);
    for (size_t j = 0; layer == plan->layers && j < plan->input_count; j++) {
        const struct plan_input *input = &plan->inputs[j];
        const double *weights = layer->weights + input->row * layer->outputs;
        for (size_t k = 0; k < layer->outputs && !input->levels; k++)
            layer->bias[k] +=
                (weights[k] - round(weights[k])) * plan_passed(plan, input, input->fill);
    }
    for (size_t at = 0; at < layer->rows * layer->outputs; at++)
        layer->weights[at] = round(layer->weights[at]);
}

/* The least shift of the products that keeps every partial sum in 32 bits, whatever the inputs.
 * The slack covers the rounding of each term, and that of the hidden units. */
static int safe_shift(const struct plan_layer *layer) {
    const double room = INT32_MAX - (double)layer->rows - (1 << MOST_UNIT_SHIFT);
    double worst = 0;
    for (size_t k = 0; k < layer->outputs; k++) {
        double bound = fabs(layer->bias[k]);
        for (size_t row = 0; row < layer->rows; row++)
            bound += fabs(layer->weights[row * layer->outputs + k]) * (FIXED_LIMIT + 1);
        worst = MAX(worst, bound);
    }
    return MAX(-exponent_within(worst, room), 0);
}

static bool round_layer(const struct plan *plan, struct plan_layer *layer, int most_exponent) {
    double peak = 0, total = 0;
    for (size_t at = 0; at < layer->rows * layer->outputs; at++) {
        double size = fabs(layer->weights[at]), bias = fabs(layer->bias[at % layer->outputs]);
        peak = fmax(peak, fmax(size, bias / (FIXED_LIMIT + 1)));
        total += size + bias;
    }
    if (!isfinite(total))
        return false;
    int exponent = MIN(exponent_within(peak, FIXED_LIMIT), most_exponent);
    round_weights(plan, layer, exponent);
    layer->product_shift = safe_shift(layer);
    layer->exponent = exponent - layer->product_shift;
    for (size_t k = 0; k < layer->outputs; k++)
        layer->bias[k] = round(ldexp(layer->bias[k], -layer->product_shift));
    return true;
}

static double probe_value(const struct plan *plan, const struct plan_input *input,
                          struct random *random) {
    double draw = random_unit(random), side = random_unit(random);
    if (input->levels)
        return floor(draw * (double)input->levels);
    if (!input->feature->dense &&
        random_unit(random) * (double)plan->input_count > PROBE_SPARSE_INPUTS)
        return 0;
    return input->fill + draw * draw * ((side < 0.5 ? input->low : input->high) - input->fill);
}

/* A model keeps no record of how large its hidden units get, and the worst case would waste most
 * of their bits. So rows drawn from the training ranges find out, and larger units saturate. */
static int rectifier_shift(const struct plan *plan, size_t index, double *passed) {
    struct random random = random_stream(0, RANDOM_START, index);
    double reach = 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        for (size_t j = 0; j < plan->input_count; j++)
            passed[j] =
                plan_passed(plan, &plan->inputs[j], probe_value(plan, &plan->inputs[j], &random));
        const double *sums = plan_run(plan, passed, index + 1);
        for (size_t k = 0; k < plan->layers[index].outputs; k++)
            reach = fmax(reach, fabs(sums[k]));
    }
    int shift = -exponent_within(UNIT_HEADROOM * reach, FIXED_LIMIT);
    return MIN(MAX(shift, 0), MOST_UNIT_SHIFT);
}

static bool round_layers(struct plan *plan, double *passed) {
    const bool rectifies = plan->activation == ACTIVATION_RELU;
    for (size_t i = 0; i + 1 < plan->depth; i++) {
        struct plan_layer *layer = &plan->layers[i], *next = layer + 1;
        if (!round_layer(plan, layer, rectifies ? INT16_MAX : TANH_INPUT_BITS + MOST_UNIT_SHIFT))
            return false;
        layer->unit_shift =
            rectifies ? rectifier_shift(plan, i, passed) : layer->exponent - TANH_INPUT_BITS;
        if (layer->unit_shift < 0)
            return false;
        for (size_t k = 0; k < layer->outputs; k++) /* The shift then rounds to the nearest. */
            layer->bias[k] += floor(ldexp(0.5, layer->unit_shift));
        int unit_exponent = rectifies ? layer->exponent - layer->unit_shift : TANH_OUTPUT_BITS;
        for (size_t at = 0; at < next->rows * next->outputs; at++)
            next->weights[at] = ldexp(next->weights[at], -unit_exponent);
    }
    return round_layer(plan, &plan->layers[plan->depth - 1], INT16_MAX);
}

double fixed_tanh_entry(size_t step) {
    double x = ldexp((double)step, TANH_STEP_BITS - TANH_INPUT_BITS);
    return fmin(round(ldexp(tanh(x), TANH_OUTPUT_BITS)), FIXED_LIMIT);
}

percep_status plan_use_integers(struct plan *plan, percep_error *error) {
    const percep_model *model = plan->model;
    if (model->encoder.number_slots && !strcmp(json_text_at(model->settings, "scale"), "none"))
        return fail(error, PERCEP_BAD_USAGE,
                    "integers need the size of each input, which sparse data with --scale none "
                    "does not record; use --to c, or train with --scale auto");
    plan->form = FORM_FIXED;
    for (size_t j = 0; j < plan->input_count; j++)
        scale_input(plan, &plan->inputs[j]);
    if (plan->depth > 1 && plan->activation == ACTIVATION_LOGISTIC)
        logistic_as_tanh(plan);
    double *passed = NULL;
    TRY(need_memory(NEW(passed, plan->input_count), error));
    bool rounded = round_layers(plan, passed);
    free(passed);
    return rounded ? PERCEP_OK
                   : fail(error, PERCEP_BAD_MODEL,
                          "the weights are too large for integers; train with --scale auto");
}
