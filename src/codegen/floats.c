#include "codegen/floats.h"

#include <float.h>
#include <math.h>

static void choose_form(struct plan *plan, bool learns) {
    for (size_t j = 0; j < plan->network->input_count; j++) {
        const percep_input *input = &plan->network->inputs[j];
        double size = MAX(input->high, -input->low), range = input->high - input->low;
        if (range > 0 && size > 16 * range)
            plan->form = FORM_CENTRED;
        /* Floats would leave such a range fewer than about a thousand values. */
        plan->wide |= (range > 0 && size > 0x1p13 * range) || size > 1e18;
        plan->wide |= size > 0 && size < 1e-18;
    }
    if (learns || plan->wide)
        plan->form = FORM_SCALED;
}

/* Compilers warn of some literals below the normal range. */
static double as_float(double value) {
    return fabs(value) < FLT_MIN ? 0 : (float)value;
}

static void choose_scaling(struct plan *plan, percep_input *input, bool learns) {
    double shift = plan->form == FORM_RAW ? 0 : input->fill, scale = 1;
    double spread = input->high > input->low ? input->high - input->low : fabs(input->high);
    if (learns) { /* The update depends on the units, so they stay those of training. */
        shift = input->shift;
        scale = input->scale;
    } else if (plan->wide && isnormal(spread)) {
        scale = 1 / spread;
    }
    if (!plan->wide) {
        shift = as_float(shift);
        scale = as_float(scale);
        input->fill = as_float(input->fill);
    }
    plan_rebase(plan, input, shift, scale);
}

static bool round_to_floats(double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!(fabs(values[i]) <= FLT_MAX))
            return false;
        values[i] = as_float(values[i]);
    }
    return true;
}

percep_status plan_use_floats(struct plan *plan, bool learns, percep_error *error) {
    const percep_kernel *kernel = &plan->network->kernel;
    /* Distances and products, like updates, depend on the units. */
    learns |= kernel->count || plan->network->cross_count;
    choose_form(plan, learns);
    for (size_t j = 0; j < plan->network->input_count; j++)
        if (!plan->network->inputs[j].levels)
            choose_scaling(plan, &plan->network->inputs[j], learns);
    for (size_t i = 0; i < plan->network->depth; i++) {
        const percep_layer *layer = &plan->network->layers[i];
        if (!round_to_floats(layer->weights, layer->rows * layer->outputs) ||
            !round_to_floats(layer->bias, layer->outputs) ||
            !round_to_floats(kernel->landmarks, kernel->count * kernel->features) ||
            !round_to_floats(plan->network->cross_weights,
                             plan->network->cross_rows * plan_scores(plan)) ||
            !round_to_floats(kernel->sums, kernel->count) ||
            !round_to_floats(kernel->weights, kernel->count * plan_scores(plan)))
            return fail(error, PERCEP_BAD_MODEL,
                        "the weights are too large for floats; train with --scale auto");
    }
    return PERCEP_OK;
}
