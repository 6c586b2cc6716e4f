/* From a model to the plan of its header, and that plan in floating point. */
#include "codegen/plan.h"

#include <float.h>
#include <math.h>

/* A sparse feature keeps no range, only its typical size. Few values exceed this many times that.
 */
enum { SPARSE_REACH = 16 };

static struct plan_input input_of(const struct encoder *encoder, const struct feature *feature,
                                  size_t row) {
    struct plan_input input = {feature, row, .shift = feature->shift, .scale = feature->scale};
    if (feature->role == ROLE_CATEGORY) {
        input.levels = encoder->schema.levels[feature->input].size;
    } else if (feature->dense) {
        input.fill = ARRAY(encoder, ARRAY_FILL, double)[feature->place];
        input.low = ARRAY(encoder, ARRAY_LOW, double)[feature->place];
        input.high = ARRAY(encoder, ARRAY_HIGH, double)[feature->place];
    } else {
        input.high = encoder->arrays[ARRAY_SLOT_SCALE].size ? SPARSE_REACH / feature->scale : 1;
        input.low = -input.high;
    }
    return input;
}

/* A category column that was empty in training has no feature, yet keeps its place among the
 * inputs. It gets one level, without weights. */
static bool list_features(const struct encoder *encoder, struct buffer *all) {
    const percep_schema *schema = &encoder->schema;
    if (!features_list(encoder, false, all))
        return false;
    for (size_t column = 0, category = 0, row = 0; column < schema->names.size; column++) {
        row += schema_role(schema, column) == ROLE_NUMBER;
        if (schema_role(schema, column) != ROLE_CATEGORY)
            continue;
        size_t levels = schema->levels[category].size;
        if (!levels) {
            if (!buffer_extend(all, sizeof(struct feature)))
                return false;
            struct feature *place = (struct feature *)all->bytes + row;
            memmove(place + 1, place, all->size - (row + 1) * sizeof *place);
            *place =
                (struct feature){ROLE_CATEGORY, category, dictionary_name(&schema->names, column),
                                 .place = NONE, .scale = 1};
        }
        row += MAX(levels, 1);
        category++;
    }
    return true;
}

static bool copy_layer(struct plan *plan, size_t index) {
    const percep_model *model = plan->model;
    const struct layer *source = &model->layers[index];
    const struct feature *features = (const struct feature *)plan->features.bytes;
    struct plan_layer *layer = &plan->layers[index];
    layer->rows = index ? model->layers[index - 1].outputs : plan->features.size / sizeof *features;
    layer->outputs = source->outputs;
    layer->bias = duplicate(source->bias, source->outputs, sizeof(double));
    if (!layer->bias || !NEW(layer->weights, layer->rows * layer->outputs))
        return false;
    for (size_t row = 0; row < layer->rows; row++)
        for (size_t k = 0; k < layer->outputs && (index || features[row].place != NONE); k++)
            layer->weights[row * layer->outputs + k] =
                source->factor * real_get(source->weights, model_real_size(model),
                                          index ? layer_dense_at(source, k, row)
                                                : feature_weight_at(&features[row], source, k));
    return true;
}

static bool copy_model(struct plan *plan) {
    const percep_model *model = plan->model;
    size_t widest = 0;
    if (!list_features(&model->encoder, &plan->features))
        return false;
    for (size_t i = 0; i < plan->depth; i++) {
        if (!copy_layer(plan, i))
            return false;
        widest = MAX(widest, plan->layers[i].outputs);
    }
    if (percep_model_scores(model) == 1)
        plan->layers[plan->depth - 1].bias[0] -= model->decision.threshold;
    if (!NEW(plan->inputs, plan->layers[0].rows))
        return false;
    for (size_t row = 0; row < plan->layers[0].rows;) {
        struct plan_input *input = &plan->inputs[plan->input_count++];
        *input = input_of(&model->encoder, (const struct feature *)plan->features.bytes + row, row);
        input->levels = MAX(input->levels, input->feature->role == ROLE_CATEGORY);
        row += plan_input_rows(input);
    }
    return NEW(plan->sums[0], widest) && NEW(plan->sums[1], widest);
}

void plan_rebase(struct plan *plan, struct plan_input *input, double shift, double scale) {
    const struct plan_layer *layer = &plan->layers[0];
    double *weights = layer->weights + input->row * layer->outputs;
    for (size_t i = 0; i < plan_input_rows(input) * layer->outputs; i++) {
        layer->bias[i % layer->outputs] += weights[i] * (input->scale * (shift - input->shift));
        weights[i] *= input->scale / scale;
    }
    input->shift = shift;
    input->scale = scale;
}

static void choose_form(struct plan *plan, bool learns) {
    for (size_t j = 0; j < plan->input_count; j++) {
        const struct plan_input *input = &plan->inputs[j];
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

static void choose_scaling(struct plan *plan, struct plan_input *input, bool learns) {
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

static percep_status use_floats(struct plan *plan, bool learns, percep_error *error) {
    choose_form(plan, learns);
    for (size_t j = 0; j < plan->input_count; j++)
        if (!plan->inputs[j].levels)
            choose_scaling(plan, &plan->inputs[j], learns);
    for (size_t i = 0; i < plan->depth; i++) {
        const struct plan_layer *layer = &plan->layers[i];
        if (!round_to_floats(layer->weights, layer->rows * layer->outputs) ||
            !round_to_floats(layer->bias, layer->outputs))
            return fail(error, PERCEP_BAD_MODEL,
                        "the weights are too large for floats; train with --scale auto");
    }
    return PERCEP_OK;
}

percep_status plan_make(struct plan *plan, const percep_model *model, const percep_options *options,
                        percep_error *error) {
    *plan = (struct plan){.model = model, .depth = model->depth, .activation = model->activation};
    TRY(need_memory(copy_model(plan), error));
    if (!plan->input_count)
        return fail(error, PERCEP_BAD_MODEL, "the model has no inputs");
    return options->to == EXPORT_C_INT ? plan_use_integers(plan, error)
                                       : use_floats(plan, options->learn, error);
}

void plan_free(struct plan *plan) {
    for (size_t i = 0; i < plan->depth; i++) {
        free(plan->layers[i].weights);
        free(plan->layers[i].bias);
    }
    buffer_free(&plan->features);
    free(plan->inputs);
    free(plan->sums[0]);
    free(plan->sums[1]);
}
