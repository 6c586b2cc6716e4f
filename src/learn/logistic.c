/* The first epoch is online. A table then goes to the solver, for the optimum. Words and other
 * wide sparse rows have no penalty that suits them all, so they stay online until rows held out
 * say that passes have stopped helping. New rows for a model that has learned from others stay
 * online too, as the optimum for them alone would forget the rest. */
#include "learn/logistic.h"

#include "data/split.h"
#include "learn/linear_start.h"
#include "learn/measure.h"
#include "learn/solver.h"
#include "objective/rule.h"
#include "parallel/communicator.h"
#include "simd/elementary.h"

#include <math.h>

/* How online epochs end. It is saved, as a checkpoint has only the most epochs. */
enum { PLAN_COUNTED, PLAN_TRAINING_LOSS, PLAN_HELD_OUT_LOSS, PLAN_LAST_PASS };

struct logistic {
    struct online online;
    struct solver solver;
    bool solving;
    struct view all, kept, held_out; /* the first is borrowed */
};

bool logistic_tunes_itself(const percep_options *settings) {
    return rule_named(settings->rule)->loss->errors && settings->rate == 0 &&
           settings->batch <= 1 && settings->keep != KEEP_VOTED && !settings->steps;
}

static bool has_solver(const struct training *training) {
    enum {
        MOST_WEIGHTS = 1 << 21,
        MOST_SPARSE_NUMBERS = 1024,
        MOST_DENSE_WEIGHTS = 4096,
        MUCH_WORK = 1 << 27
    };
    const percep_model *model = training->model;
    const struct encoder *encoder = &model->encoder;
    const bool penalised = options_given(&training->settings, "l2") || training->settings.l1 > 0;
    const size_t dense = percep_model_scores(model) * encoder->columns;
    const bool wide = encoder->schema.texts ||
                      (dense > MOST_DENSE_WEIGHTS && dense * training->total_rows > MUCH_WORK) ||
                      (encoder->transformers[TRANSFORM_numbers]->slots > MOST_SPARSE_NUMBERS &&
                       !training->settings.cross);
    return model->progress.earlier_epochs == 0 && (penalised || !wide) &&
           percep_model_scores(model) * (encoder->columns + encoder->slots) <=
               (size_t)MOST_WEIGHTS * (training->settings.cross ? 2 : 1);
}

/* The plan that the model was saved with says whether its epochs were chosen for it. */
static bool chooses_epochs(const struct training *training) {
    const percep_options *settings = &training->settings;
    const struct buffer *array = &training->model->arrays[ARRAY_ONLINE];
    return !settings->epochs ||
           (!options_given(settings, "epochs") && !settings->more_epochs &&
            array->size == sizeof(struct online_memory) &&
            ((const struct online_memory *)array->bytes)->plan != PLAN_COUNTED);
}

/* Falling rates leave little to gain once this many rows have been visited. */
static size_t online_epochs(const struct training *training) {
    enum {
        ROWS_VISITED = 120000,
        ROWS_A_SCORE = 3000,
        USUAL_EPOCHS = 30,
        MOST_EPOCHS = 1000,
        LEAST_ROWS_VISITED = 8000
    };
    const size_t rows = training->total_rows;
    const size_t enough =
        divide_up(MAX(ROWS_VISITED / (model_target(training->model) == TARGET_SET ? 2 : 1),
                      ROWS_A_SCORE * percep_model_scores(training->model)),
                  rows);
    return MIN(enough, MIN(MAX(LEAST_ROWS_VISITED / rows, USUAL_EPOCHS), MOST_EPOCHS));
}

static void choose(struct training *training) {
    enum { SOLVER_EPOCHS = 500 };
    training->chose_epochs = chooses_epochs(training);
    if (training->chose_epochs)
        training->settings.epochs = has_solver(training) ? SOLVER_EPOCHS : online_epochs(training);
}

/* Most labels of a set are rare. From even odds, every feature would first learn that. */
static percep_status initialise(struct training *training, percep_error *error) {
    const percep_model *model = training->model;
    for (size_t k = 0; model_target(model) == TARGET_SET && !training->settings.no_bias &&
                       k < model->layers->outputs;
         k++) {
        const double rows = (double)dictionary_count(model_classes(model), k);
        model->layers->bias[k] =
            portable_log((rows + 1) / (fmax((double)training->total_rows - rows, 0) + 1));
    }
    return model_target(model) == TARGET_SET ? PERCEP_OK : linear_initialise(training, error);
}

static percep_status hold_out(struct logistic *logistic, struct training *training,
                              percep_error *error) {
    const double share = fmin(0.1, 5000 / (double)training->total_rows);
    struct split split;
    percep_status status =
        split_share(&split, logistic->all, &training->settings, share,
                    random_stream(training->settings.seed, RANDOM_VALIDATION, 1), error);
    if (status == PERCEP_OK)
        status = split_view(&split, 0, true, &logistic->held_out, error);
    if (status == PERCEP_OK)
        status = split_view(&split, 0, false, &logistic->kept, error);
    split_free(&split);
    return status;
}

static percep_status make_plan(struct logistic *logistic, struct training *training,
                               percep_error *error) {
    enum { LEAST_ROWS_TO_HOLD_OUT = 300 };
    const percep_options *settings = &training->settings;
    const struct progress *progress = &training->model->progress;
    struct online_memory *memory = logistic->online.memory;
    if (!training->chose_epochs) {
        memory->plan = PLAN_COUNTED;
    } else if (training->changed || memory->plan == PLAN_COUNTED) {
        const bool holds_out = progress->epochs == 0 && !has_solver(training) &&
                               settings->validate == 0 && settings->epochs > 2 &&
                               training->total_rows >= LEAST_ROWS_TO_HOLD_OUT;
        memory->plan = holds_out ? PLAN_HELD_OUT_LOSS : PLAN_TRAINING_LOSS;
        memory->watched_loss = INFINITY;
    }
    if (memory->plan != PLAN_HELD_OUT_LOSS)
        return PERCEP_OK;
    TRY(hold_out(logistic, training, error));
    if (!communicator_total(&settings->communicator, logistic->held_out.rows) ||
        !communicator_total(&settings->communicator, logistic->kept.rows))
        memory->plan = PLAN_TRAINING_LOSS;
    return PERCEP_OK;
}

static percep_status open_learner(struct training *training, percep_error *error) {
    struct logistic *logistic = nullptr;
    training->learner_state = NEW(logistic, 1);
    TRY(need_memory(logistic, error));
    logistic->all = training->rows;
    training->objective.rule = rule_named(training->settings.rule);
    training->objective.loss = training->objective.rule->loss;
    if (training->changed)
        buffer_free(&training->model->arrays[ARRAY_SOLVER]);
    TRY(online_open(&logistic->online, training, error));
    return make_plan(logistic, training, error);
}

static percep_status begin_epoch(struct training *training, struct scan *scan,
                                 percep_error *error) {
    struct logistic *logistic = training->learner_state;
    const struct online *online = &logistic->online;
    if (online->memory->plan == PLAN_HELD_OUT_LOSS)
        scan->view = logistic->kept;
    if (!logistic->solving && online->memory->rows > 0 && has_solver(training)) {
        logistic->solving = true;
        TRY(solver_open(&logistic->solver, online, training, error));
    }
    scan->shuffle &= !logistic->solving;
    return PERCEP_OK;
}

static percep_status prepare(const struct training *training, const struct labelled_batch *labelled,
                             percep_error *error) {
    const struct logistic *logistic = training->learner_state;
    return logistic->solving ? solver_prepare(&logistic->solver, training, labelled, error)
                             : PERCEP_OK;
}

static percep_status learn(struct training *training, const struct labelled_batch *labelled,
                           percep_error *error) {
    struct logistic *logistic = training->learner_state;
    if (!logistic->solving)
        return online_learn(&logistic->online, training, labelled, error);
    solver_learn(&logistic->solver, training, labelled);
    return PERCEP_OK;
}

static void publish(struct training *training) {
    const struct online *online = &((const struct logistic *)training->learner_state)->online;
    model_assign(training->model, training->model->layers,
                 online->average ? online->average : online->current);
}

/* When the loss has all but stopped falling, rows that were held out get one pass with the rest. */
static percep_status watch_loss(struct logistic *logistic, struct training *training,
                                percep_error *error) {
    enum { STEADY_EPOCHS = 5 }; /* before these, a loss on few rows is too noisy to call level */
    const double least_share = 0.01, least_fall = 2e-4, clear_rise = 0.03;
    struct progress *progress = &training->model->progress;
    const size_t epochs = progress->epochs + 1 - progress->earlier_epochs;
    struct online_memory *memory = logistic->online.memory;
    struct measure measure = {.loss = training->objective.total};
    if (memory->plan == PLAN_HELD_OUT_LOSS) {
        publish(training);
        TRY(take_measure(training, logistic->held_out, &measure, error));
    } else {
        communicator_sum(&training->settings.communicator, &measure.loss, 1);
        measure.loss *= memory->rows / memory->weight / (double)training->total_rows;
    }

    const double fall = memory->watched_loss - measure.loss;
    const bool level = !(fall > fmax(least_share * measure.loss, least_fall));
    const bool overfits = fall < -fmax(clear_rise * measure.loss, 5 / measure.rows);
    memory->watched_loss = measure.loss >= 0 ? measure.loss : 0;
    if (memory->plan == PLAN_LAST_PASS || epochs >= training->settings.epochs ||
        (level && memory->plan == PLAN_TRAINING_LOSS))
        progress->stop = STOP_PLATEAU;
    else if (memory->plan == PLAN_HELD_OUT_LOSS &&
             (overfits || (level && epochs >= STEADY_EPOCHS) ||
              epochs + 1 >= training->settings.epochs))
        memory->plan = PLAN_LAST_PASS;
    return PERCEP_OK;
}

static percep_status end_epoch(struct training *training, percep_error *error) {
    struct logistic *logistic = training->learner_state;
    struct online *online = &logistic->online;
    if (logistic->solving) {
        TRY(solver_end_epoch(&logistic->solver, training, online->current, error));
        if (online->average)
            model_assign(training->model, online->average, online->current);
        return PERCEP_OK;
    }
    TRY(online_end_epoch(online, training, error));
    return online->memory->plan == PLAN_COUNTED || has_solver(training)
               ? PERCEP_OK
               : watch_loss(logistic, training, error);
}

static void close_learner(struct training *training) {
    struct logistic *logistic = training->learner_state;
    if (!logistic)
        return;
    online_close(&logistic->online);
    solver_close(&logistic->solver);
    view_free(&logistic->kept);
    view_free(&logistic->held_out);
    free(logistic);
}

const struct learner logistic_learner = {.choose = choose,
                                         .initialise = initialise,
                                         .open = open_learner,
                                         .begin_epoch = begin_epoch,
                                         .prepare = prepare,
                                         .learn = learn,
                                         .end_epoch = end_epoch,
                                         .publish = publish,
                                         .close = close_learner,
                                         .squares_state = STATE_RATES};
