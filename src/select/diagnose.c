#include "select/diagnose.h"

#include "base/random.h"
#include "objective/rule.h"
#include "parallel/communicator.h"
#include "separability/separable.h"

/* Whether the model is a hyperplane among the very inputs that the proof is about. */
static bool is_hyperplane(const percep_model *model) {
    bool plain = model->kind->linear && !model->settings.select && percep_model_scores(model) == 1;
    for (size_t t = 0; t < TRANSFORM_COUNT; t++) {
        const struct transformer *other = model->encoder.transformers[t];
        plain &=
            t == TRANSFORM_numbers || t == TRANSFORM_categories || !(other->columns + other->slots);
    }
    return plain;
}

/* Most real classes overlap, and a rule that weighs the odds does not try to get every row right.
 * Its errors call for a reason only when they are as many as on XOR, in an exercise. */
static bool calls_for_reason(const struct training_log *log, const percep_model *model) {
    enum { FEW_ROWS = 32 };
    const percep_options *settings = &model->settings;
    if (!log->train_errors || log->validated || model->progress.stop == STOP_TOLERANCE)
        return false;
    return options_textbook(settings) || rule_named(settings->rule)->loss->flat_past_margin ||
           (4 * log->train_errors >= log->training_rows && log->training_rows <= FEW_ROWS);
}

/* Neighbouring samples are close beside the spread of their row. Neighbouring columns of a table
 * are not, and bytes are more often pixels. */
static bool looks_sampled(const percep_data *data) {
    enum { LEAST_COLUMNS = 24, ROWS = 32 };
    const struct block *block = &data->block;
    if (block->columns < LEAST_COLUMNS || !block->rows || data->schema.categories ||
        data->schema.texts || block->type == PERCEP_UINT8)
        return false;
    double steps = 0, spread = 0;
    for (size_t at = 0; at < MIN(block->rows, ROWS) * block->columns; at++) {
        const size_t start = at / block->columns * block->columns;
        const double x = value_get(PART(block, PART_VALUES, void), block->type, at);
        if (at > start)
            steps += fabs(x - value_get(PART(block, PART_VALUES, void), block->type, at - 1));
        spread += fabs(x - value_get(PART(block, PART_VALUES, void), block->type,
                                     start + random_scramble(at) % block->columns));
    }
    return steps < 0.3 * spread;
}

percep_status diagnose(const struct learning *learning, const percep_model *model,
                       enum diagnosis *diagnosis, percep_error *error) {
    enum { MOST_ROWS = 2000, MOST_FEATURES = 64 };
    *diagnosis = DIAGNOSIS_NONE;
    if (!model->settings.signal && learning->view.data->read_summary &&
        looks_sampled(learning->view.data))
        notify(&learning->options->listener,
               "the rows look like sampled signals; --signal often learns those far better");
    if (learning->view.rows > MOST_ROWS || percep_model_features(model) > MOST_FEATURES ||
        communicator_present(&learning->options->communicator) || !is_hyperplane(model) ||
        !calls_for_reason(learning->log, model))
        return PERCEP_OK;
    percep_options options;
    options_init(&options, PERCEP_SEPARABLE);
    options.no_bias = model->settings.no_bias;
    options.threads = 1;
    struct arena arena = {};
    struct separability proof = {};
    const percep_status status =
        decide_separability(learning->view.data, &options, &arena, &proof, error);
    const bool failed = arena.failed;
    arena_free(&arena);
    if (status == PERCEP_OK)
        *diagnosis = proof.separable ? DIAGNOSIS_SEPARABLE : DIAGNOSIS_INSEPARABLE;
    /* A question that cannot be decided is no fault of the training. */
    return status == PERCEP_OK || status == PERCEP_BAD_DATA ? need_memory(!failed, error) : status;
}
