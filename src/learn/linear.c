/* The linear learner: its settings, its state between epochs, and mixing over a team. */
#include "learn/linear.h"

#include "base/team.h"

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
    /* Mixing averages the members' steps, and so shortens them. */
    if (automatic && settings->batch != BATCH_ALL && team_present(&settings->team))
        settings->rate *= sqrt((double)settings->team.size);
    if (!settings->epochs)
        settings->epochs =
            MIN(MAX(LEAST_ROWS_VISITED / training->team_rows, USUAL_EPOCHS), MOST_EPOCHS);
    settings->batch = MAX(settings->batch, 1);
}

/* Often enough to keep the members alike, and seldom enough to cost a few per cent. */
static size_t mixes_an_epoch(const struct training *training) {
    enum { WORK_PER_WEIGHT_BYTE = 32, MOST_MIXES = 64 };
    const percep_team *team = &training->settings.team;
    const percep_model *model = training->model;
    size_t work = team_total(team, training->rows.rows *
                                       feed_row_bytes(&model->encoder, training->rows.data));
    size_t weight_bytes =
        (model->encoder.width + model->encoder.slots + 16) * model_real_size(model);
    return MIN(work / team->size / (WORK_PER_WEIGHT_BYTE * weight_bytes) + 1, MOST_MIXES);
}

static percep_status open_ledger(struct training *training, struct ledger *ledger,
                                 percep_error *error) {
    percep_model *model = training->model;
    const percep_options *settings = &training->settings;
    *ledger = (struct ledger){.kernels = model->encoder.kernels,
                              .current = model->state[STATE_CURRENT],
                              .clock = model->course.clock,
                              .steps = model->course.steps,
                              .l1_owed = model->course.l1_owed,
                              .bias_rate = !settings->no_bias};
    ledger->current->factor = model->course.factor;
    if (settings->keep == KEEP_AVERAGE) {
        TRY(model_add_state(model, STATE_SUM, error));
        ledger->sum = model->state[STATE_SUM];
    }
    if (settings->l1 > 0) {
        TRY(model_add_state(model, STATE_EXTRA, error));
        ledger->paid = model->state[STATE_EXTRA];
    }
    if (settings->batch > 1)
        TRY(need_memory(layer_init_like(&ledger->pending, ledger->current, model_real_size(model)),
                        error));
    if (team_present(&settings->team))
        TRY(need_memory(NEW(ledger->shared, ledger->current->count + ledger->current->outputs),
                        error));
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
    if (team_present(&settings->team) && settings->batch != BATCH_ALL)
        linear->mixes = mixes_an_epoch(training);
    TRY(need_memory(NEW(linear->scores, ROWS_AHEAD * linear->outputs) &&
                        NEW(linear->moves, linear->outputs),
                    error));
    return open_ledger(training, &linear->ledger, error);
}

/* Iterative parameter mixing (McDonald, Hall and Mann, 2010). */
static void mix_until(struct training *training, size_t mixes) {
    struct linear *linear = training->learner_state;
    for (; linear->mixed < mixes; linear->mixed++)
        ledger_mix(&linear->ledger, &training->settings.team,
                   (double)training->rows.rows / (double)training->team_rows);
}

static percep_status learn(struct training *training, const struct lesson *lesson,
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
    struct ledger *ledger = &linear->ledger;
    const percep_team *team = &training->settings.team;
    if (team_present(team) && linear->batch == BATCH_ALL) {
        ledger_share_pending(ledger, team);
        linear->batch_rows = training->team_rows;
    }
    TRY(linear_end_batch(linear, error));
    mix_until(training, linear->mixes);
    if (linear->mixes)
        ledger_pool(ledger, team);
    training->loss = linear->loss;
    linear->loss = 0;
    linear->mixed = linear->epoch_rows = 0;

    struct course *course = &training->model->course;
    course->clock = ledger->clock;
    course->steps = ledger->steps;
    course->l1_owed = ledger->l1_owed;
    course->factor = ledger->current->factor;
    return PERCEP_OK;
}

static void publish(struct training *training) {
    const struct linear *linear = training->learner_state;
    ledger_publish(&linear->ledger, training->model->layers);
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
    layer_free(&linear->ledger.pending);
    buffer_free(&linear->ledger.touched);
    buffer_free(&linear->ledger.ones);
    free(linear->ledger.shared);
    free(linear->scores);
    free(linear->moves);
    free(linear);
}

const struct learner linear_learner = {choose,    linear_initialise, open_learner, learn,
                                       end_epoch, publish,           loss,         close_learner};
