/* Doubles hold every 32-bit integer, and every product of two floats, exactly. So they can run a
 * plan with its header's arithmetic. */
#include "codegen/plan.h"

#include <math.h>

percep_status plan_start(struct plan *plan, percep_error *error) {
    size_t widest = 0;
    for (size_t i = 0; i < plan->network->depth; i++)
        widest = MAX(widest, plan->network->layers[i].outputs);
    if (!plan->network->input_count)
        return fail(error, PERCEP_BAD_MODEL, "the model has no inputs");
    return need_memory(NEW(plan->sums[0], widest) && NEW(plan->sums[1], widest), error);
}

void plan_free(struct plan *plan) {
    percep_network_free(plan->network);
    free(plan->sums[0]);
    free(plan->sums[1]);
}

void plan_rebase(struct plan *plan, percep_input *input, double shift, double scale) {
    const percep_layer *layer = &plan->network->layers[0];
    double *weights = layer->weights + input->row * layer->outputs;
    for (size_t i = 0; i < input_rows(input) * layer->outputs; i++) {
        layer->bias[i % layer->outputs] += weights[i] * (input->scale * (shift - input->shift));
        weights[i] *= input->scale / scale;
    }
    input->shift = shift;
    input->scale = scale;
}

static double clip(double value) {
    return fmin(fmax(value, -FIXED_LIMIT), FIXED_LIMIT);
}

double plan_unclipped(const percep_input *input, double raw) {
    return round((raw - input->shift) * input->scale);
}

double plan_passed(const struct plan *plan, const percep_input *input, double raw) {
    if (!plan_is_fixed(plan))
        return plan->wide ? raw : (float)raw;
    if (isnan(raw))
        return FIXED_MISSING;
    return input->levels ? raw : clip(plan_unclipped(input, raw));
}

static double number_feature(const struct plan *plan, const percep_input *input, double x) {
    if (plan_is_fixed(plan))
        return x == FIXED_MISSING ? plan_passed(plan, input, input->fill) : x;
    double centred = (isnan(x) ? input->fill : x) - input->shift;
    return (float)((plan->wide ? centred : (float)centred) * input->scale);
}

static void add_row(const struct plan *plan, const percep_layer *layer, size_t row, double x,
                    double *sums) {
    const double *weights = layer->weights + row * layer->outputs;
    const double shifted = ldexp(x, -plan->shifts[layer - plan->network->layers].product);
    for (size_t k = 0; x != 0 && k < layer->outputs; k++)
        sums[k] = plan_is_fixed(plan) ? sums[k] + floor(weights[k] * shifted)
                                      : (float)(sums[k] + (float)(weights[k] * x));
}

static double fixed_tanh(const double *curve, double x) {
    double place = ldexp(fabs(x), -TANH_STEP_BITS), step = floor(place);
    if (step >= TANH_STEPS)
        return copysign(FIXED_LIMIT, x);
    double low = curve[(size_t)step], high = curve[(size_t)step + 1];
    return copysign(low + floor((high - low) * (place - step)), x);
}

static double unit(const struct plan *plan, const percep_layer *layer, double sum) {
    if (plan_is_fixed(plan)) {
        double x = floor(ldexp(sum, -plan->shifts[layer - plan->network->layers].unit));
        return plan->network->activation == PERCEP_RELU ? clip(fmax(x, 0))
                                                        : fixed_tanh(plan->curve, x);
    }
    if (plan->network->activation == PERCEP_RELU)
        return fmax(sum, 0);
    return plan->network->activation == PERCEP_TANH ? tanhf((float)sum)
                                                    : 1 / (1 + expf((float)-sum));
}

const double *plan_run(const struct plan *plan, const double *passed, size_t depth) {
    double *sums = plan->sums[0];
    memcpy(sums, plan->network->layers[0].bias, plan->network->layers[0].outputs * sizeof *sums);
    for (size_t j = 0; j < plan->network->input_count; j++) {
        const percep_input *input = &plan->network->inputs[j];
        if (!input->levels)
            add_row(plan, plan->network->layers, input->row, number_feature(plan, input, passed[j]),
                    sums);
        else if (passed[j] >= 0)
            add_row(plan, plan->network->layers, input->row + (size_t)passed[j], input->scale,
                    sums);
    }
    for (size_t i = 0; i < plan->network->indicator_count; i++) {
        const double x = passed[plan->network->indicators[i]];
        if (plan_is_fixed(plan) ? x == FIXED_MISSING : isnan(x))
            add_row(plan, plan->network->layers, first_indicator_row(plan->network) + i,
                    plan_is_fixed(plan) ? FIXED_ONE : 1, sums);
    }
    for (size_t i = 1; i < depth; i++) {
        const percep_layer *layer = &plan->network->layers[i];
        const double *before = sums;
        sums = plan->sums[i % 2];
        memcpy(sums, layer->bias, layer->outputs * sizeof *sums);
        for (size_t row = 0; row < layer->rows; row++)
            add_row(plan, layer, row, unit(plan, layer - 1, before[row]), sums);
    }
    return sums;
}
