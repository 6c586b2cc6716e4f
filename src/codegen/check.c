#include "codegen/check.h"

#include "model/score.h"

#include <math.h>

struct comparison {
    const struct plan *plan;
    const percep_model *model;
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
    const percep_schema *schema = &job->model->encoder.schema;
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
    for (size_t j = 0, number = 0; j < plan->network->input_count; j++) {
        const percep_input *input = &plan->network->inputs[j];
        double raw =
            input->levels ? level_of(job, block, row, input->index) : job->numbers[number++];
        job->passed[j] = plan_passed(plan, input, raw);
        fits &= plan_is_fixed(plan)
                    ? input->levels || !(fabs(plan_unclipped(input, raw)) > FIXED_LIMIT)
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
    const size_t inputs = job->plan->network->input_count;
    size_t alike = 0;
    for (size_t i = 0; i < check->samples; i++)
        alike += check->sample_classes[i] == (double)class;
    if (check->samples == MOST_SAMPLES || alike >= (percep_model_classes(job->model) > 4 ? 1 : 2))
        return;
    memcpy(check->sample_inputs + check->samples * inputs, job->passed, inputs * sizeof(double));
    check->sample_classes[check->samples++] = (double)class;
}

static size_t class_of(const struct comparison *job, const double *scores) {
    const size_t outputs = percep_model_scores(job->model), positive = job->plan->network->positive;
    return outputs > 1      ? job->model->encoder.simd->largest(scores, outputs)
           : scores[0] >= 0 ? positive
                            : !positive;
}

/* A header gets passed around, so it holds no row of the user's. */
static void make_up_samples(const struct comparison *job) {
    enum { TRIES = 256 };
    struct random random = random_stream(0, RANDOM_ORDER, 0);
    for (size_t i = 0; i < TRIES && job->check->samples < MOST_SAMPLES; i++) {
        plan_make_up_row(job->plan, &random, job->passed);
        const double *scores = plan_run(job->plan, job->passed, job->plan->network->depth);
        if (plan_is_fixed(job->plan) ||
            clear_of_ties(scores, plan_scores(job->plan), class_of(job, scores)))
            offer_sample(job, class_of(job, scores));
    }
}

static percep_status compare_piece(void *context, size_t worker, const struct rows *rows,
                                   const struct scored *scored, percep_error *error) {
    const struct comparison *job = context;
    for (size_t i = 0; i < rows->count; i++) {
        bool fits = pass_row(job, rows->block, rows->index[i]);
        const double *scores = plan_run(job->plan, job->passed, job->plan->network->depth);
        job->check->rows++;
        job->check->differences += class_of(job, scores) != (size_t)scored->classes[i];
        job->check->clipped += !fits;
    }
    return PERCEP_OK;
}

percep_status plan_compare(const struct plan *plan, const percep_model *model,
                           const percep_data *data, const percep_options *options,
                           struct plan_check *check, percep_error *error) {
    struct comparison job = {plan, model, data, .check = check};
    bool ready = NEW(job.numbers, plan->network->input_count) &&
                 NEW(job.passed, plan->network->input_count) &&
                 NEW(check->sample_inputs, MOST_SAMPLES * plan->network->input_count);
    for (size_t j = 0; ready && j < plan->network->input_count; j++)
        if (!plan->network->inputs[j].levels)
            ready = keymap_add(&job.number_of, (uint32_t)plan->network->inputs[j].index) != NONE;
    struct scoring scoring = {model,      view_of(data),   options,
                              "checking", .context = &job, .commit = compare_piece};
    percep_status status = ready ? scoring_run(&scoring, error) : fail_memory(error);
    if (status == PERCEP_OK)
        make_up_samples(&job);
    keymap_free(&job.number_of);
    free(job.numbers);
    free(job.passed);
    return status;
}
