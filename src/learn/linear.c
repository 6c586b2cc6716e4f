/* The linear learner: scores each row, asks the rule, and moves the weights. */
#include "base/team.h"
#include "learn/learner.h"
#include "learn/ledger.h"
#include "learn/rule.h"

#include <math.h>

/* In the order of the option's choices. */
static const struct rule *const rules[] = {&margin_rule, &classic_rule, &passive_aggressive_rule};

enum { ROWS_AHEAD = 4 };

struct move {
    size_t output;
    double step;
};

struct linear {
    struct ledger ledger;
    const struct rule *rule;
    size_t outputs, positive, batch;
    bool joint;
    double margin, rate, decay, l1;
    double *scores;
    struct move *moves;
    size_t move_count;
    double loss;

    size_t batch_rows;               /* scored since the weights last moved */
    size_t mixes, mixed, epoch_rows; /* with a team: mixes an epoch, and how far this one is */
};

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

static inline double ask_rule(struct linear *linear, const struct lesson *lesson, size_t row,
                              double lead, bool mistaken) {
    struct standing standing = {lead, mistaken, linear->margin, linear->rate, 0};
    if (linear->rule->needs_norm)
        standing.squared_norm =
            (linear->ledger.kernels->squared_norm(lesson->tile, row) + linear->ledger.bias_rate) *
            (linear->joint ? 2 : 1);
    linear->loss += linear->margin - lead;
    return linear->rule->step(&standing) * (lesson->weights ? lesson->weights[row] : 1);
}

static inline void plan_move(struct linear *linear, size_t output, double step) {
    linear->moves[linear->move_count] = (struct move){output, step};
    linear->move_count += step != 0;
}

static inline void judge_output(struct linear *linear, const struct lesson *lesson, size_t row,
                                size_t output, double score, bool positive) {
    static const double signs[] = {-1, 1};
    double target = signs[positive];
    if (target * score <= linear->margin)
        plan_move(linear, output,
                  target * ask_rule(linear, lesson, row, target * score, (score >= 0) != positive));
}

static inline void judge_jointly(struct linear *linear, const struct lesson *lesson, size_t row,
                                 double *scores, size_t class) {
    double own = scores[class];
    scores[class] = -INFINITY;
    size_t rival = linear->ledger.kernels->largest(scores, linear->outputs);
    double lead = own - scores[rival];
    if (lead <= linear->margin) {
        double step = ask_rule(linear, lesson, row, lead, lead < 0 || (lead == 0 && rival < class));
        plan_move(linear, class, step);
        plan_move(linear, rival, -step);
    }
}

static inline void judge(struct linear *linear, const struct lesson *lesson, size_t row,
                         double *scores) {
    size_t class = (size_t)lesson->classes[row];
    linear->move_count = 0;
    if (linear->outputs == 1)
        judge_output(linear, lesson, row, 0, scores[0], class == linear->positive);
    else if (linear->joint)
        judge_jointly(linear, lesson, row, scores, class);
    else
        for (size_t k = 0; k < linear->outputs; k++)
            judge_output(linear, lesson, row, k, scores[k], k == class);
}

static inline void update_now(struct linear *linear, const struct tile *tile, size_t row) {
    if (linear->decay != 1)
        ledger_shrink(&linear->ledger, linear->decay);
    for (size_t i = 0; i < linear->move_count; i++)
        ledger_add(&linear->ledger, tile, row, linear->moves[i].output, linear->moves[i].step);
    if (linear->ledger.paid)
        ledger_clip(&linear->ledger, tile, row, linear->l1);
    ledger_tick(&linear->ledger, 1);
}

/* The weights move as the batch's last row is visited. */
static percep_status end_batch(struct linear *linear, percep_error *error) {
    size_t rows = linear->batch_rows;
    if (!rows)
        return PERCEP_OK;
    double decay = 1;
    for (size_t i = 0; linear->decay != 1 && i < rows; i++)
        decay *= linear->decay;
    linear->batch_rows = 0;
    ledger_tick(&linear->ledger, (double)rows - 1);
    ledger_shrink(&linear->ledger, decay);
    TRY(need_memory(ledger_apply_pending(&linear->ledger, linear->l1 * (double)rows), error));
    ledger_tick(&linear->ledger, 1);
    return PERCEP_OK;
}

static percep_status update_later(struct linear *linear, const struct tile *tile, size_t row,
                                  percep_error *error) {
    for (size_t i = 0; i < linear->move_count; i++)
        ledger_add_pending(&linear->ledger, tile, row, linear->moves[i].output,
                           linear->moves[i].step);
    return ++linear->batch_rows == linear->batch ? end_batch(linear, error) : PERCEP_OK;
}

/* Iterative parameter mixing (McDonald, Hall and Mann, 2010). */
static void mix_until(struct training *training, size_t mixes) {
    struct linear *linear = training->learner_state;
    for (; linear->mixed < mixes; linear->mixed++)
        ledger_mix(&linear->ledger, &training->settings.team,
                   (double)training->rows.rows / (double)training->team_rows);
}

/* Passes over the rows that are beyond the margin, which change nothing but the clock. The last row
 * of the range or of a batch is always judged. */
static inline size_t skip_right_rows(struct linear *linear, const struct lesson *lesson, size_t row,
                                     size_t end) {
    const struct kernels *kernels = linear->ledger.kernels;
    size_t last =
        linear->batch == 1 ? end - 1 : row + MIN(end - row, linear->batch - linear->batch_rows) - 1;
    struct goal goal = {lesson->classes, (int32_t)linear->positive, linear->margin};
    size_t found =
        kernels->seek_short(linear->ledger.current, lesson->tile, row, last, &goal, linear->scores);
    if (found == last)
        kernels->score(linear->ledger.current, lesson->tile, last, linear->scores);
    if (linear->batch == 1)
        ledger_tick(&linear->ledger, (double)(int64_t)(found - row));
    else
        linear->batch_rows += found - row;
    return found;
}

static struct tile dense_rows_of(const struct linear *linear, const struct tile *tile, size_t first,
                                 size_t end) {
    return (struct tile){.rows = end - first,
                         .width = tile->width,
                         .dense = (char *)tile->dense +
                                  first * tile->width * linear->ledger.kernels->real_size};
}

/* Rows scored ahead have seen the old weights of the outputs that have just moved. */
static void rescore_ahead(struct linear *linear, const struct tile *tile, size_t first, size_t end,
                          double *scores) {
    const struct layer *current = linear->ledger.current;
    const struct tile ahead = dense_rows_of(linear, tile, first, end);
    for (size_t i = 0; i < linear->move_count; i++) {
        size_t output = linear->moves[i].output;
        struct layer one = {.outputs = 1,
                            .width = current->width,
                            .bias = current->bias + output,
                            .factor = current->factor,
                            .weights =
                                (char *)current->weights + layer_dense_at(current, output, 0) *
                                                               linear->ledger.kernels->real_size};
        double fresh[ROWS_AHEAD];
        linear->ledger.kernels->score_tile(&one, &ahead, fresh);
        for (size_t row = 0; row < ahead.rows; row++)
            scores[row * linear->outputs + output] = fresh[row];
    }
}

/* Two short cuts give the same bits as scoring each row in its turn. With one output, rows that
 * need no update are passed over inside the kernel. With many, a few dense rows are scored at once,
 * which reads the weights once for them all. */
static percep_status learn_rows(struct training *training, const struct lesson *lesson, size_t row,
                                size_t end, percep_error *error) {
    struct linear *linear = training->learner_state;
    const struct kernels *kernels = linear->ledger.kernels;
    const struct tile *tile = lesson->tile;
    const bool steady =
        linear->decay == 1 && !linear->ledger.paid && linear->ledger.current->factor == 1;
    const bool skips = linear->outputs == 1 && (steady || linear->batch > 1);
    const bool looks_ahead = linear->outputs > 1 && steady && linear->batch == 1 && !tile->starts;
    double *scores = linear->scores;
    for (size_t scored_to = row; row < end; row++) {
        if (skips) {
            row = skip_right_rows(linear, lesson, row, end);
        } else if (!looks_ahead) {
            kernels->score(linear->ledger.current, tile, row, scores);
        } else if (row == scored_to) {
            scored_to = MIN(row + ROWS_AHEAD, end);
            struct tile ahead = dense_rows_of(linear, tile, row, scored_to);
            kernels->score_tile(linear->ledger.current, &ahead, scores = linear->scores);
        }
        judge(linear, lesson, row, scores);
        training->updates += linear->move_count > 0;
        if (linear->batch == 1)
            update_now(linear, tile, row);
        else
            TRY(update_later(linear, tile, row, error));
        if (looks_ahead && linear->move_count && row + 1 < scored_to)
            rescore_ahead(linear, tile, row + 1, scored_to, scores + linear->outputs);
        scores += looks_ahead ? linear->outputs : 0;
    }
    return PERCEP_OK;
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
        TRY(learn_rows(training, lesson, first, end, error));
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
    TRY(end_batch(linear, error));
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
