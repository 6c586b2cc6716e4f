/* Doubles hold every 32-bit integer, and every product of two floats, exactly. So they can run a
 * plan with its header's arithmetic. */
#include "codegen/plan.h"
#include "encode/crosses.h"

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

static double piece_feature(const struct plan *plan, const percep_piece *piece,
                            const double *passed) {
    const percep_input *input = &plan->network->inputs[piece->input];
    const double low = plan_passed(plan, input, piece->low),
                 high = plan_passed(plan, input, piece->high);
    const double one = plan_is_fixed(plan) ? FIXED_ONE : 1;
    double x = passed[piece->input];
    if (plan_is_fixed(plan) ? x == FIXED_MISSING : isnan(x))
        x = plan_passed(plan, input, input->fill);
    if (x <= low || x >= high)
        return x <= low ? 0 : one;
    return plan_is_fixed(plan) ? floor((x - low) * one / (high - low))
                               : (float)((x - low) / (high - low));
}

/* What one feature adds to a landmark's sum, over what a 0 would. */
static double kernel_term(const percep_kernel *kernel, double x, double z) {
    x /= sqrt(1 + kernel->softness * x * x);
    return kernel->function == PERCEP_POLY  ? x * z
           : kernel->function == PERCEP_RBF ? x * (x - 2 * z)
                                            : fabs(x - z) - fabs(z);
}

static void add_kernel(const struct plan *plan, const double *passed, double *scores) {
    const percep_network *network = plan->network;
    const percep_kernel *kernel = &network->kernel;
    for (size_t i = 0; i < kernel->count; i++) {
        const double *z = kernel->landmarks + i * kernel->features;
        double sum = kernel->sums[i];
        for (size_t j = 0; j < network->input_count; j++) {
            const percep_input *input = &network->inputs[j];
            if (!input->levels)
                sum += kernel_term(kernel, number_feature(plan, input, passed[j]), z[input->row]);
            else if (passed[j] >= 0)
                sum += kernel_term(kernel, 1, z[input->row + (size_t)passed[j]]);
        }
        for (size_t j = 0; j < network->indicator_count; j++)
            sum += kernel_term(kernel, isnan(passed[network->indicators[j]]) ? 1 : 0,
                               z[first_piece_row(network) + j]);
        sum = kernel->function == PERCEP_POLY ? pow(1 + kernel->gamma * sum, (double)kernel->degree)
                                              : exp(-kernel->gamma * sum);
        for (size_t k = 0; k < plan_scores(plan); k++)
            scores[k] += sum * kernel->weights[i * plan_scores(plan) + k];
    }
}

static double factor_of(const struct plan *plan, size_t j, const double *passed, uint32_t *level) {
    const percep_input *input = &plan->network->inputs[j];
    *level = input->levels && passed[j] >= 0 ? (uint32_t)passed[j] : 0;
    if (input->levels)
        return passed[j] >= 0;
    return fmin(fmax(number_feature(plan, input, passed[j]), -PERCEP_MOST_FACTOR),
                PERCEP_MOST_FACTOR);
}

static void add_crosses(const struct plan *plan, const double *passed, double *scores) {
    const percep_network *network = plan->network;
    const size_t outputs = plan_scores(plan);
    for (const percep_cross *cross = network->crosses;
         cross < network->crosses + network->cross_count; cross++) {
        uint32_t a = 0, b = 0;
        const double x =
            (float)(factor_of(plan, cross->a, passed, &a) * factor_of(plan, cross->b, passed, &b));
        const size_t row =
            cross->row + cross_slot(a, b, (uint32_t)cross->stride, (uint32_t)cross->rows);
        for (size_t k = 0; x != 0 && k < outputs; k++)
            scores[k] = (float)(scores[k] + (float)(x * network->cross_weights[row * outputs + k]));
    }
}

static double made_up_value(const struct plan *plan, const percep_input *input,
                            struct random *random) {
    enum { SPARSE_INPUTS = 64 };
    const double draw = random_unit(random), side = random_unit(random);
    if (input->levels)
        return floor(draw * (double)input->levels);
    if (input->sparse && random_unit(random) * (double)plan->network->input_count > SPARSE_INPUTS)
        return 0;
    return input->fill + draw * draw * ((side < 0.5 ? input->low : input->high) - input->fill);
}

void plan_make_up_row(const struct plan *plan, struct random *random, double *passed) {
    for (size_t j = 0; j < plan->network->input_count; j++)
        passed[j] = plan_passed(plan, &plan->network->inputs[j],
                                made_up_value(plan, &plan->network->inputs[j], random));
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
    for (size_t i = 0; i < plan->network->piece_count; i++)
        add_row(plan, plan->network->layers, first_piece_row(plan->network) + i,
                piece_feature(plan, &plan->network->pieces[i], passed), sums);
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
    add_crosses(plan, passed, sums);
    add_kernel(plan, passed, sums);
    return sums;
}
