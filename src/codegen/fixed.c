#include "codegen/fixed.h"

#include "base/number.h"
#include "base/random.h"

#include <math.h>

enum {
    PROBES = 256,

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
static double offset_of(const percep_input *input) {
    double range = input->high - input->low;
    if (!isnormal(range) || MAX(input->high, -input->low) <= 8 * range)
        return 0;
    int digits = (int)(floor(log10(fabs(input->fill))) - floor(log10(range))) + 1;
    struct number_text rounded = number_format_rounded(input->fill, MIN(MAX(digits, 1), 17));
    double offset = 0;
    return number_parse(rounded.text, strlen(rounded.text), '.', &offset) ? offset : input->fill;
}

/* The training range takes at most half of an int16_t, which leaves room for larger values. */
static void scale_input(struct plan *plan, percep_input *input) {
    double offset = offset_of(input);
    double reach = input->levels ? 1 : MAX(input->high - offset, offset - input->low);
    plan_rebase(plan, input, offset, ldexp(1, exponent_within(reach, FIXED_ONE)));
}

/* logistic(x) = (1 + tanh(x / 2)) / 2, so one table serves both. */
static void logistic_as_tanh(struct plan *plan) {
    for (size_t i = 0; i < plan->network->depth; i++) {
        const percep_layer *layer = &plan->network->layers[i];
        double halving = i + 1 < plan->network->depth ? 0.5 : 1;
        for (size_t at = 0; at < layer->rows * layer->outputs; at++) {
            layer->bias[at % layer->outputs] += i ? layer->weights[at] / 2 : 0;
            layer->weights[at] *= i ? halving / 2 : halving;
        }
        for (size_t k = 0; k < layer->outputs; k++)
            layer->bias[k] *= halving;
    }
    plan->network->activation = PERCEP_TANH;
}

/* Rounds the weights, and moves the bias so that a row of means feels none of that. */
static void round_weights(const struct plan *plan, const percep_layer *layer, int exponent) {
    for (size_t k = 0; k < layer->outputs; k++)
        layer->bias[k] = ldexp(layer->bias[k], exponent);
    for (size_t at = 0; at < layer->rows * layer->outputs; at++)
        layer->weights[at] = ldexp(layer->weights[at], exponent);
    for (size_t j = 0; layer == plan->network->layers && j < plan->network->input_count; j++) {
        const percep_input *input = &plan->network->inputs[j];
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
static int safe_shift(const percep_layer *layer) {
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

static bool round_layer(struct plan *plan, size_t index, int most_exponent) {
    const percep_layer *layer = &plan->network->layers[index];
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
    const int shift = safe_shift(layer);
    plan->shifts[index] = (struct shifts){exponent - shift, .product = shift};
    for (size_t k = 0; k < layer->outputs; k++)
        layer->bias[k] = round(ldexp(layer->bias[k], -shift));
    return true;
}

/* A model keeps no record of how large its hidden units get, and the worst case would waste most
 * of their bits. So rows drawn from the training ranges find out, and larger units saturate. */
static int rectifier_shift(const struct plan *plan, size_t index, double *passed) {
    struct random random = random_stream(0, RANDOM_START, index);
    double reach = 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        plan_make_up_row(plan, &random, passed);
        const double *sums = plan_run(plan, passed, index + 1);
        for (size_t k = 0; k < plan->network->layers[index].outputs; k++)
            reach = fmax(reach, fabs(sums[k]));
    }
    int shift = -exponent_within(UNIT_HEADROOM * reach, FIXED_LIMIT);
    return MIN(MAX(shift, 0), MOST_UNIT_SHIFT);
}

static bool round_layers(struct plan *plan, double *passed) {
    const bool rectifies = plan->network->activation == PERCEP_RELU;
    for (size_t i = 0; i + 1 < plan->network->depth; i++) {
        percep_layer *layer = &plan->network->layers[i], *next = layer + 1;
        struct shifts *shifts = &plan->shifts[i];
        if (!round_layer(plan, i, rectifies ? INT16_MAX : TANH_INPUT_BITS + MOST_UNIT_SHIFT))
            return false;
        shifts->unit =
            rectifies ? rectifier_shift(plan, i, passed) : shifts->exponent - TANH_INPUT_BITS;
        if (shifts->unit < 0)
            return false;
        for (size_t k = 0; k < layer->outputs; k++) /* The shift then rounds to the nearest. */
            layer->bias[k] += floor(ldexp(0.5, shifts->unit));
        int unit_exponent = rectifies ? shifts->exponent - shifts->unit : TANH_OUTPUT_BITS;
        for (size_t at = 0; at < next->rows * next->outputs; at++)
            next->weights[at] = ldexp(next->weights[at], -unit_exponent);
    }
    return round_layer(plan, plan->network->depth - 1, INT16_MAX);
}

percep_status plan_use_integers(struct plan *plan, percep_error *error) {
    plan->form = FORM_FIXED;
    for (size_t j = 0; j < plan->network->input_count; j++)
        scale_input(plan, &plan->network->inputs[j]);
    const percep_layer *first = plan->network->layers;
    for (size_t at = first_piece_row(plan->network) * first->outputs;
         at < first->rows * first->outputs; at++)
        first->weights[at] /= FIXED_ONE;
    plan->has_curve = plan->network->depth > 1 && plan->network->activation != PERCEP_RELU;
    for (size_t step = 0; step <= TANH_STEPS; step++) {
        double x = ldexp((double)step, TANH_STEP_BITS - TANH_INPUT_BITS);
        plan->curve[step] = fmin(round(ldexp(tanh(x), TANH_OUTPUT_BITS)), FIXED_LIMIT);
    }
    if (plan->has_curve && plan->network->activation == PERCEP_LOGISTIC)
        logistic_as_tanh(plan);
    double *passed = nullptr;
    TRY(need_memory(NEW(passed, plan->network->input_count), error));
    bool rounded = round_layers(plan, passed);
    free(passed);
    return rounded ? PERCEP_OK
                   : fail(error, PERCEP_BAD_MODEL,
                          "the weights are too large for integers; train with --scale auto");
}
