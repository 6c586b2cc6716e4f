/* The linear learner: its settings, its state between epochs, and mixing over ranks. */
#include "encode/suspect.h"
#include "learn/linear_rows.h"
#include "learn/linear_start.h"
#include "learn/multiplicative.h"
#include "objective/rule.h"

#include "parallel/communicator.h"

#include <math.h>

#define STATE_SUM "sum" /* for the average */
#define STATE_L1_PAID "extra"

static bool learns_jointly(const struct training *training) {
    return percep_model_scores(training->model) > 1 &&
           training->settings.multiclass == MULTICLASS_JOINT;
}

static void choose(struct training *training) {
    enum { USUAL_EPOCHS = 20, MOST_EPOCHS = 1000, LEAST_ROWS_VISITED = 8000, LEAST_BATCHES = 500 };
    percep_options *settings = &training->settings;
    bool automatic = settings->rate == 0;
    const struct rule *rule = rule_named(settings->rule);
    if (automatic && rule->usual_rate) {
        settings->rate = (float)rule->usual_rate(training->facts.mean_squared_norm,
                                                 MIN(settings->batch, training->total_rows));
    } else if (automatic) {
        double norm = training->facts.mean_squared_norm;
        /* Rounded, so that the order in which the norm was summed leaves no mark. */
        settings->rate = norm > 1e-30 && norm < 1e30 ? (float)(1 / norm) : norm > 0 ? 1 / norm : 1;
        settings->rate /= learns_jointly(training) ? 2 : 1; /* A joint step moves two classes. */
    }
    if (automatic)
        settings->rate /= (float)training->mean_weight;
    /* A batch sums the steps of a smooth loss, none of which is 0, so they must be shorter. */
    const bool smooth = rule_named(settings->rule)->loss->errors;
    const size_t batch = smooth ? MIN(MAX(settings->batch, 1), training->total_rows) : 1;
    if (automatic && batch > 4)
        settings->rate *= 4 / (double)batch;
    /* Mixing averages the ranks' steps, and so shortens them. */
    if (automatic && settings->batch != BATCH_ALL && communicator_present(&settings->communicator))
        settings->rate *= sqrt((double)settings->communicator.size);
    if (!settings->epochs)
        settings->epochs =
            MIN(MAX(MAX(LEAST_ROWS_VISITED, LEAST_BATCHES * batch) / MAX(training->total_rows, 1),
                    USUAL_EPOCHS),
                MOST_EPOCHS);
    settings->batch = MAX(settings->batch, 1);
}

/* Often enough to keep the ranks alike, and seldom enough to cost a few per cent. */
static size_t mixes_an_epoch(const struct training *training) {
    enum { WORK_PER_WEIGHT_BYTE = 32, MOST_MIXES = 64 };
    const percep_team *communicator = &training->settings.communicator;
    const percep_model *model = training->model;
    size_t work = communicator_total(
        communicator,
        training->rows.rows * batch_encoder_row_bytes(&model->encoder, training->rows.data));
    size_t weight_bytes =
        (model->encoder.width + model->encoder.slots + 16) * model_real_size(model);
    return MIN(work / communicator->size / (WORK_PER_WEIGHT_BYTE * weight_bytes) + 1, MOST_MIXES);
}

static percep_status open_weights(struct training *training, struct lazy_weights *lazy,
                                  percep_error *error) {
    percep_model *model = training->model;
    const percep_options *settings = &training->settings;
    *lazy = (struct lazy_weights){.simd = model->encoder.simd,
                                  .current = model_state(model, STATE_CURRENT),
                                  .counters = &model->progress.counters,
                                  .bias_rate = !settings->no_bias};
    lazy->current->factor = model->progress.counters.factor;
    if (settings->keep == KEEP_AVERAGE)
        TRY(model_need_state(model, STATE_SUM, &lazy->sum, error));
    if (settings->l1 > 0)
        TRY(model_need_state(model, STATE_L1_PAID, &lazy->paid, error));
    if (settings->batch > 1)
        TRY(need_memory(layer_init_like(&lazy->pending, lazy->current, model_real_size(model)),
                        error));
    if (communicator_present(&settings->communicator))
        TRY(need_memory(NEW(lazy->shared, lazy->current->count + lazy->current->outputs), error));
    return PERCEP_OK;
}

static percep_status open_learner(struct training *training, percep_error *error) {
    const percep_options *settings = &training->settings;
    if (!(settings->rate > 1e-30 && settings->rate < 1e30))
        return fail(error, PERCEP_BAD_DATA,
                    "the values are too extreme to train on as they are; use --scale auto");
    struct linear *linear = nullptr;
    training->learner_state = NEW(linear, 1);
    TRY(need_memory(linear, error));
    struct objective *objective = &training->objective;
    objective->rule = rule_named(settings->rule);
    objective->loss = objective->rule->loss;
    /* A rule that finds its own step has no rate to take up the scale of the weights. */
    const bool off_scale = training->mean_weight < 0.1 || training->mean_weight > 100;
    objective->weight_scale =
        objective->rule->needs_norm && off_scale && training->total_rows >= FEW_VALUES
            ? 1 / training->mean_weight
            : 1;

    *linear = (struct linear){.multiplier = objective->rule->multiply ? objective->rule : nullptr,
                              .batch = settings->batch,
                              .decay = fmax(0, 1 - settings->rate * settings->l2),
                              .l1 = settings->rate * settings->l1};
    if (communicator_present(&settings->communicator) && settings->batch != BATCH_ALL)
        linear->mixes = mixes_an_epoch(training);
    TRY(need_memory(NEW(linear->scores, ROWS_AHEAD * objective->outputs) &&
                        NEW(linear->updates, objective->outputs),
                    error));
    TRY(open_weights(training, &linear->lazy, error));
    if (linear->multiplier)
        TRY(multiplicative_check_weights(training, error));
    return stepwise_open(&linear->stepwise, training, &linear->lazy, error);
}

/* Iterative parameter mixing (McDonald, Hall and Mann, 2010). */
static void mix_until(struct training *training, size_t mixes) {
    struct linear *linear = training->learner_state;
    for (; linear->mixed < mixes; linear->mixed++)
        lazy_mix(&linear->lazy, &training->settings.communicator,
                 (double)training->rows.rows / (double)training->total_rows);
}

static percep_status learn(struct training *training, const struct labelled_batch *labelled,
                           percep_error *error) {
    struct linear *linear = training->learner_state;
    if (linear->multiplier && !linear->rows_checked)
        TRY(multiplicative_check_rows(training, labelled, error));
    for (size_t first = 0, end = 0; first < labelled->tile->rows; first = end) {
        end = labelled->tile->rows;
        size_t next_mix =
            linear->mixes ? divide_up((linear->mixed + 1) * training->rows.rows, linear->mixes) : 0;
        if (next_mix > linear->epoch_rows)
            end = MIN(end, first + next_mix - linear->epoch_rows);
        TRY(linear_learn_rows(training, labelled, first, end, error));
        linear->epoch_rows += end - first;
        /* The last mix waits for the end of the epoch. */
        if (linear->mixes)
            mix_until(training, MIN(linear->mixes * linear->epoch_rows / training->rows.rows,
                                    linear->mixes - 1));
    }
    return PERCEP_OK;
}

static percep_status end_epoch(struct training *training, percep_error *error) {
    struct linear *linear = training->learner_state;
    struct lazy_weights *lazy = &linear->lazy;
    const percep_team *communicator = &training->settings.communicator;
    if (communicator_present(communicator) && linear->batch == BATCH_ALL) {
        lazy_share_pending(lazy, communicator);
        linear->batch_rows = training->total_rows;
    }
    TRY(linear_end_batch(linear, error));
    mix_until(training, linear->mixes);
    if (linear->mixes)
        lazy_pool(lazy, communicator);

    linear->mixed = linear->epoch_rows = 0;
    linear->rows_checked = true;

    lazy->counters->factor = lazy->current->factor;
    return PERCEP_OK;
}

static void publish(struct training *training) {
    const struct linear *linear = training->learner_state;
    lazy_publish(&linear->lazy, training->model->layers);
    exact_settle_average(&linear->stepwise.exact, &linear->lazy, training->model->layers);
}

static void close_learner(struct training *training) {
    struct linear *linear = training->learner_state;
    if (!linear)
        return;
    stepwise_close(&linear->stepwise);
    layer_free(&linear->lazy.pending);
    buffer_free(&linear->lazy.touched);
    buffer_free(&linear->lazy.ones);
    free(linear->lazy.shared);
    free(linear->scores);
    free(linear->updates);
    free(linear);
}

#define OPERATIONS                                                                                 \
    {choose, linear_initialise, open_learner, learn, end_epoch, publish, .close = close_learner}
const struct learner linear_learner = OPERATIONS;
const struct learner voted_learner = OPERATIONS; /* see learn/stepwise.h */
