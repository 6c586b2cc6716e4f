/* The linear learner: its settings, its state between epochs, and mixing over ranks. */
#include "learn/linear.h"

#include "parallel/communicator.h"

#include <math.h>

/* In the order of the option's choices. */
static const struct rule *const rules[] = {&margin_rule, &classic_rule, &passive_aggressive_rule};

static bool learns_jointly(const struct training *training) {
    return percep_model_scores(training->model) > 1 &&
           training->settings.multiclass == MULTICLASS_JOINT;
}

static void choose(struct training *training) {
    enum { USUAL_EPOCHS = 20, MOST_EPOCHS = 1000, LEAST_ROWS_VISITED = 8000 };
    percep_options *settings = &training->settings;
    bool automatic = settings->rate == 0;
    if (automatic) {
        double norm = training->facts.mean_squared_norm;
        /* Rounded, so that the order in which the norm was summed leaves no mark. */
        settings->rate = norm > 1e-30 && norm < 1e30 ? (float)(1 / norm) : norm > 0 ? 1 / norm : 1;
        settings->rate /= learns_jointly(training) ? 2 : 1; /* A joint step moves two classes. */
    }
    /* Mixing averages the ranks' steps, and so shortens them. */
    if (automatic && settings->batch != BATCH_ALL && communicator_present(&settings->communicator))
        settings->rate *= sqrt((double)settings->communicator.size);
    if (!settings->epochs)
        settings->epochs =
            MIN(MAX(LEAST_ROWS_VISITED / training->total_rows, USUAL_EPOCHS), MOST_EPOCHS);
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
                                  .current = model->state[STATE_CURRENT],
                                  .clock = model->progress.clock,
                                  .steps = model->progress.steps,
                                  .l1_owed = model->progress.l1_owed,
                                  .bias_rate = !settings->no_bias};
    lazy->current->factor = model->progress.factor;
    if (settings->keep == KEEP_AVERAGE) {
        TRY(model_add_state(model, STATE_SUM, error));
        lazy->sum = model->state[STATE_SUM];
    }
    if (settings->l1 > 0) {
        TRY(model_add_state(model, STATE_EXTRA, error));
        lazy->paid = model->state[STATE_EXTRA];
    }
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
    struct linear *linear = NULL;
    training->learner_state = NEW(linear, 1);
    TRY(need_memory(linear, error));
    *linear = (struct linear){.rule = rules[settings->rule],
                              .outputs = percep_model_scores(training->model),
                              .positive = training->model->positive,
                              .batch = settings->batch,
                              .joint = learns_jointly(training),
                              .margin = settings->margin,
                              .rate = settings->rate,
                              .decay = fmax(0, 1 - settings->rate * settings->l2),
                              .l1 = settings->rate * settings->l1};
    if (communicator_present(&settings->communicator) && settings->batch != BATCH_ALL)
        linear->mixes = mixes_an_epoch(training);
    TRY(need_memory(NEW(linear->scores, ROWS_AHEAD * linear->outputs) &&
                        NEW(linear->moves, linear->outputs),
                    error));
    return open_weights(training, &linear->lazy, error);
}

/* Iterative parameter mixing (McDonald, Hall and Mann, 2010). */
static void mix_until(struct training *training, size_t mixes) {
    struct linear *linear = training->learner_state;
    for (; linear->mixed < mixes; linear->mixed++)
        lazy_mix(&linear->lazy, &training->settings.communicator,
                 (double)training->rows.rows / (double)training->total_rows);
}

static percep_status learn(struct training *training, const struct labelled_batch *lesson,
                           percep_error *error) {
    struct linear *linear = training->learner_state;
    for (size_t first = 0, end = 0; first < lesson->tile->rows; first = end) {
        end = lesson->tile->rows;
        size_t next_mix =
            linear->mixes ? divide_up((linear->mixed + 1) * training->rows.rows, linear->mixes) : 0;
        if (next_mix > linear->epoch_rows)
            end = MIN(end, first + next_mix - linear->epoch_rows);
        TRY(linear_learn_rows(training, lesson, first, end, error));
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
    training->loss = linear->loss;
    linear->loss = 0;
    linear->mixed = linear->epoch_rows = 0;

    struct progress *progress = &training->model->progress;
    progress->clock = lazy->clock;
    progress->steps = lazy->steps;
    progress->l1_owed = lazy->l1_owed;
    progress->factor = lazy->current->factor;
    return PERCEP_OK;
}

static void publish(struct training *training) {
    const struct linear *linear = training->learner_state;
    lazy_publish(&linear->lazy, training->model->layers);
}

static double loss(const struct training *training, const double *scores, size_t class) {
    const struct linear *linear = training->learner_state;
    if (linear->outputs == 1)
        return MAX(0, linear->margin - (class == linear->positive ? scores[0] : -scores[0]));
    double sum = 0, rival = -INFINITY;
    for (size_t k = 0; k < linear->outputs; k++) {
        sum += MAX(0, linear->margin - (k == class ? scores[k] : -scores[k]));
        rival = k != class && scores[k] > rival ? scores[k] : rival;
    }
    return linear->joint ? MAX(0, linear->margin - (scores[class] - rival)) : sum;
}

static void close_learner(struct training *training) {
    struct linear *linear = training->learner_state;
    if (!linear)
        return;
    layer_free(&linear->lazy.pending);
    buffer_free(&linear->lazy.touched);
    buffer_free(&linear->lazy.ones);
    free(linear->lazy.shared);
    free(linear->scores);
    free(linear->moves);
    free(linear);
}

const struct learner linear_learner = {choose,    linear_initialise, open_learner, learn,
                                       end_epoch, publish,           loss,         close_learner};
