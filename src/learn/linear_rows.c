/* Scores each row, asks the rule, and moves the weights. */
#include "learn/linear.h"

#include <math.h>

static inline double ask_rule(struct linear *linear, const struct labelled_batch *lesson,
                              size_t row, double lead, bool mistaken) {
    struct update_input update_input = {lead, mistaken, linear->margin, linear->rate, 0};
    if (linear->rule->needs_norm)
        update_input.squared_norm =
            (linear->lazy.simd->squared_norm(lesson->tile, row) + linear->lazy.bias_rate) *
            (linear->joint ? 2 : 1);
    linear->loss += linear->margin - lead;
    return linear->rule->step(&update_input) * (lesson->weights ? lesson->weights[row] : 1);
}

static inline void plan_move(struct linear *linear, size_t output, double step) {
    linear->moves[linear->move_count] = (struct move){output, step};
    linear->move_count += step != 0;
}

static inline void judge_output(struct linear *linear, const struct labelled_batch *lesson,
                                size_t row, size_t output, double score, bool positive) {
    static const double signs[] = {-1, 1};
    double target = signs[positive];
    if (target * score <= linear->margin)
        plan_move(linear, output,
                  target * ask_rule(linear, lesson, row, target * score, (score >= 0) != positive));
}

static inline void judge_jointly(struct linear *linear, const struct labelled_batch *lesson,
                                 size_t row, double *scores, size_t class) {
    double own = scores[class];
    scores[class] = -INFINITY;
    size_t rival = linear->lazy.simd->largest(scores, linear->outputs);
    double lead = own - scores[rival];
    if (lead <= linear->margin) {
        double step = ask_rule(linear, lesson, row, lead, lead < 0 || (lead == 0 && rival < class));
        plan_move(linear, class, step);
        plan_move(linear, rival, -step);
    }
}

static inline void judge(struct linear *linear, const struct labelled_batch *lesson, size_t row,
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
        lazy_shrink(&linear->lazy, linear->decay);
    for (size_t i = 0; i < linear->move_count; i++)
        lazy_add(&linear->lazy, tile, row, linear->moves[i].output, linear->moves[i].step);
    if (linear->lazy.paid)
        lazy_clip(&linear->lazy, tile, row, linear->l1);
    lazy_tick(&linear->lazy, 1);
}

/* The weights move as the batch's last row is visited. */
percep_status linear_end_batch(struct linear *linear, percep_error *error) {
    size_t rows = linear->batch_rows;
    if (!rows)
        return PERCEP_OK;
    double decay = 1;
    for (size_t i = 0; linear->decay != 1 && i < rows; i++)
        decay *= linear->decay;
    linear->batch_rows = 0;
    lazy_tick(&linear->lazy, (double)rows - 1);
    lazy_shrink(&linear->lazy, decay);
    TRY(need_memory(lazy_apply_pending(&linear->lazy, linear->l1 * (double)rows), error));
    lazy_tick(&linear->lazy, 1);
    return PERCEP_OK;
}

static percep_status update_later(struct linear *linear, const struct tile *tile, size_t row,
                                  percep_error *error) {
    for (size_t i = 0; i < linear->move_count; i++)
        lazy_add_pending(&linear->lazy, tile, row, linear->moves[i].output, linear->moves[i].step);
    return ++linear->batch_rows == linear->batch ? linear_end_batch(linear, error) : PERCEP_OK;
}

/* Passes over the rows that are beyond the margin, which change nothing but the clock. The last row
 * of the range or of a batch is always judged. */
static inline size_t skip_right_rows(struct linear *linear, const struct labelled_batch *lesson,
                                     size_t row, size_t end) {
    const struct simd *simd = linear->lazy.simd;
    size_t last =
        linear->batch == 1 ? end - 1 : row + MIN(end - row, linear->batch - linear->batch_rows) - 1;
    struct goal goal = {lesson->classes, (int32_t)linear->positive, linear->margin};
    size_t found =
        simd->seek_short(linear->lazy.current, lesson->tile, row, last, &goal, linear->scores);
    if (found == last)
        simd->score(linear->lazy.current, lesson->tile, last, linear->scores);
    if (linear->batch == 1)
        lazy_tick(&linear->lazy, (double)(int64_t)(found - row));
    else
        linear->batch_rows += found - row;
    return found;
}

static struct tile dense_rows_of(const struct linear *linear, const struct tile *tile, size_t first,
                                 size_t end) {
    return (struct tile){.rows = end - first,
                         .width = tile->width,
                         .dense = (char *)tile->dense +
                                  first * tile->width * linear->lazy.simd->real_size};
}

/* Rows scored ahead have seen the old weights of the outputs that have just moved. */
static void rescore_ahead(struct linear *linear, const struct tile *tile, size_t first, size_t end,
                          double *scores) {
    const struct layer *current = linear->lazy.current;
    const struct tile ahead = dense_rows_of(linear, tile, first, end);
    for (size_t i = 0; i < linear->move_count; i++) {
        size_t output = linear->moves[i].output;
        struct layer one = {.outputs = 1,
                            .width = current->width,
                            .bias = current->bias + output,
                            .factor = current->factor,
                            .weights =
                                (char *)current->weights +
                                layer_dense_at(current, output, 0) * linear->lazy.simd->real_size};
        double fresh[ROWS_AHEAD];
        linear->lazy.simd->score_tile(&one, &ahead, fresh);
        for (size_t row = 0; row < ahead.rows; row++)
            scores[row * linear->outputs + output] = fresh[row];
    }
}

/* Two short cuts give the same bits as scoring each row in its turn. With one output, rows that
 * need no update are passed over inside the kernel. With many, a few dense rows are scored at once,
 * which reads the weights once for them all. */
percep_status linear_learn_rows(struct training *training, const struct labelled_batch *lesson,
                                size_t row, size_t end, percep_error *error) {
    struct linear *linear = training->learner_state;
    const struct simd *simd = linear->lazy.simd;
    const struct tile *tile = lesson->tile;
    const bool steady =
        linear->decay == 1 && !linear->lazy.paid && linear->lazy.current->factor == 1;
    const bool skips = linear->outputs == 1 && (steady || linear->batch > 1);
    const bool looks_ahead = linear->outputs > 1 && steady && linear->batch == 1 && !tile->starts;
    double *scores = linear->scores;
    for (size_t scored_to = row; row < end; row++) {
        if (skips) {
            row = skip_right_rows(linear, lesson, row, end);
        } else if (!looks_ahead) {
            simd->score(linear->lazy.current, tile, row, scores);
        } else if (row == scored_to) {
            scored_to = MIN(row + ROWS_AHEAD, end);
            struct tile ahead = dense_rows_of(linear, tile, row, scored_to);
            simd->score_tile(linear->lazy.current, &ahead, scores = linear->scores);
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
