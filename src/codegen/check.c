/* Running a plan with its header's arithmetic, and comparing it with the library. Doubles hold
 * every 32-bit integer, and every product of two floats, exactly. */
#include "codegen/plan.h"
#include "model/score.h"

#include <math.h>

static double clip(double value) {
    return fmin(fmax(value, -FIXED_LIMIT), FIXED_LIMIT);
}

static double unclipped(const struct plan_input *input, double raw) {
    return round((raw - input->shift) * input->scale);
}

double plan_passed(const struct plan *plan, const struct plan_input *input, double raw) {
    if (!plan_is_fixed(plan))
        return plan->wide ? raw : (float)raw;
    if (isnan(raw))
        return FIXED_MISSING;
    return input->levels ? raw : clip(unclipped(input, raw));
}

static double number_feature(const struct plan *plan, const struct plan_input *input, double x) {
    if (plan_is_fixed(plan))
        return x == FIXED_MISSING ? plan_passed(plan, input, input->fill) : x;
    double centred = (isnan(x) ? input->fill : x) - input->shift;
    return (float)((plan->wide ? centred : (float)centred) * input->scale);
}

static void add_row(const struct plan *plan, const struct plan_layer *layer, size_t row, double x,
                    double *sums) {
    const double *weights = layer->weights + row * layer->outputs;
    const double shifted = ldexp(x, -layer->product_shift);
    for (size_t k = 0; x != 0 && k < layer->outputs; k++)
        sums[k] = plan_is_fixed(plan) ? sums[k] + floor(weights[k] * shifted)
                                      : (float)(sums[k] + (float)(weights[k] * x));
}

static double fixed_tanh(double x) {
    double place = ldexp(fabs(x), -TANH_STEP_BITS), step = floor(place);
    if (step >= TANH_STEPS)
        return copysign(FIXED_LIMIT, x);
    double low = fixed_tanh_entry((size_t)step), high = fixed_tanh_entry((size_t)step + 1);
    return copysign(low + floor((high - low) * (place - step)), x);
}

static double unit(const struct plan *plan, const struct plan_layer *layer, double sum) {
    if (plan_is_fixed(plan)) {
        double x = floor(ldexp(sum, -layer->unit_shift));
        return plan->activation == ACTIVATION_RELU ? clip(fmax(x, 0)) : fixed_tanh(x);
    }
    if (plan->activation == ACTIVATION_RELU)
        return fmax(sum, 0);
    return plan->activation == ACTIVATION_TANH ? tanhf((float)sum) : 1 / (1 + expf((float)-sum));
}

const double *plan_run(const struct plan *plan, const double *passed, size_t depth) {
    double *sums = plan->sums[0];
    memcpy(sums, plan->layers[0].bias, plan->layers[0].outputs * sizeof *sums);
    for (size_t j = 0; j < plan->input_count; j++) {
        const struct plan_input *input = &plan->inputs[j];
        if (!input->levels)
            add_row(plan, plan->layers, input->row, number_feature(plan, input, passed[j]), sums);
        else if (passed[j] >= 0)
            add_row(plan, plan->layers, input->row + (size_t)passed[j], input->scale, sums);
    }
    for (size_t i = 1; i < depth; i++) {
        const struct plan_layer *layer = &plan->layers[i];
        const double *before = sums;
        sums = plan->sums[i % 2];
        memcpy(sums, layer->bias, layer->outputs * sizeof *sums);
        for (size_t row = 0; row < layer->rows; row++)
            add_row(plan, layer, row, unit(plan, layer - 1, before[row]), sums);
    }
    return sums;
}

struct comparison {
    const struct plan *plan;
    const percep_data *data;
    struct plan_check *check;
    struct keymap number_of; /* from the index of a number in the data to its place in `numbers` */
    double *numbers, *passed;
};

static void gather_numbers(const struct comparison *job, const struct block *block, size_t row) {
    memset(job->numbers, 0, job->number_of.size * sizeof *job->numbers);
    const size_t start = block_start(block, row), end = block_start(block, row + 1);
    for (size_t entry = start; entry < end; entry++) {
        size_t index = block->columns ? entry - start : block_index(block, entry);
        size_t place = keymap_find(&job->number_of, (uint32_t)index);
        if (place != NONE)
            job->numbers[place] += value_get(PART(block, PART_VALUES, void), block->type, entry);
    }
}

static double level_of(const struct comparison *job, const struct block *block, size_t row,
                       size_t category) {
    const percep_schema *schema = &job->plan->model->encoder.schema;
    int32_t code = PART(block, PART_CODES, int32_t)[row * schema->categories + category];
    if (code < 0)
        return NAN;
    size_t level =
        dictionary_find(&schema->levels[category],
                        dictionary_span(&job->data->schema.levels[category], (size_t)code));
    return level == NONE ? NAN : (double)level;
}

/* Whether the row could be passed without clipping. */
static bool pass_row(const struct comparison *job, const struct block *block, size_t row) {
    const struct plan *plan = job->plan;
    bool fits = true;
    gather_numbers(job, block, row);
    for (size_t j = 0, number = 0; j < plan->input_count; j++) {
        const struct plan_input *input = &plan->inputs[j];
        double raw = input->levels ? level_of(job, block, row, input->feature->input)
                                   : job->numbers[number++];
        job->passed[j] = plan_passed(plan, input, raw);
        fits &= plan_is_fixed(plan) ? input->levels || !(fabs(unclipped(input, raw)) > FIXED_LIMIT)
                                    : !isinf(job->passed[j]);
    }
    return fits;
}

/* Another compiler may round floats differently, so a self-test keeps away from ties. */
static bool clear_of_ties(const double *scores, size_t count, size_t best) {
    bool clear = count > 1 || fabs(scores[0]) > 0.01;
    for (size_t k = 0; count > 1 && k < count; k++)
        clear &= k == best || scores[best] - scores[k] > 0.01 * (1 + fabs(scores[best]));
    return clear;
}

/* Shares the samples among the classes. */
static void offer_sample(const struct comparison *job, size_t class) {
    struct plan_check *check = job->check;
    const size_t inputs = job->plan->input_count;
    size_t alike = 0;
    for (size_t i = 0; i < check->samples; i++)
        alike += check->sample_classes[i] == (double)class;
    if (check->samples == MOST_SAMPLES ||
        alike >= (percep_model_classes(job->plan->model) > 4 ? 1 : 2))
        return;
    memcpy(check->sample_inputs + check->samples * inputs, job->passed, inputs * sizeof(double));
    check->sample_classes[check->samples++] = (double)class;
}

static percep_status compare_piece(void *context, size_t worker, const struct rows *rows,
                                   const struct scored *scored, percep_error *error) {
    const struct comparison *job = context;
    const percep_model *model = job->plan->model;
    const size_t outputs = percep_model_scores(model);
    for (size_t i = 0; i < rows->count; i++) {
        bool fits = pass_row(job, rows->block, rows->index[i]);
        const double *scores = plan_run(job->plan, job->passed, job->plan->depth);
        size_t class = outputs > 1      ? model->encoder.simd->largest(scores, outputs)
                       : scores[0] >= 0 ? model->positive
                                        : !model->positive;
        bool agrees = class == (size_t)scored->classes[i];
        job->check->rows++;
        job->check->differences += !agrees;
        job->check->clipped += !fits;
        if (agrees && fits && (plan_is_fixed(job->plan) || clear_of_ties(scores, outputs, class)))
            offer_sample(job, class);
    }
    return PERCEP_OK;
}

percep_status plan_compare(const struct plan *plan, const percep_data *data,
                           const percep_options *options, struct plan_check *check,
                           percep_error *error) {
    struct comparison job = {.plan = plan, .data = data, .check = check};
    bool ready = NEW(job.numbers, plan->input_count) && NEW(job.passed, plan->input_count) &&
                 NEW(check->sample_inputs, MOST_SAMPLES * plan->input_count);
    for (size_t j = 0; ready && j < plan->input_count; j++)
        if (!plan->inputs[j].levels)
            ready = keymap_add(&job.number_of, (uint32_t)plan->inputs[j].feature->input) != NONE;
    struct scoring scoring = {plan->model, view_of(data),   options,
                              "checking",  .context = &job, .commit = compare_piece};
    percep_status status = ready ? scoring_run(&scoring, error) : fail_memory(error);
    keymap_free(&job.number_of);
    free(job.numbers);
    free(job.passed);
    return status;
}
