#include "learn/linear_rows.h"

#include "learn/multiplicative.h"

static inline void update_now(struct linear *linear, const struct tile *tile, size_t row) {
    if (linear->decay != 1)
        lazy_shrink(&linear->lazy, linear->decay);
    for (size_t i = 0; i < linear->update_count; i++)
        if (linear->multiplier)
            multiplicative_update(&linear->lazy, linear->multiplier, tile, row, linear->updates[i]);
        else
            lazy_add(&linear->lazy, tile, row, linear->updates[i].output, linear->updates[i].step);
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
    for (size_t i = 0; i < linear->update_count; i++)
        lazy_add_pending(&linear->lazy, tile, row, linear->updates[i].output,
                         linear->updates[i].step);
    return ++linear->batch_rows == linear->batch ? linear_end_batch(linear, error) : PERCEP_OK;
}

/* Passes over the rows that are beyond the margin, which change nothing but the clock. The last row
 * of the range or of a batch is always judged. */
static inline size_t skip_right_rows(struct linear *linear, const struct objective *objective,
                                     const struct labelled_batch *labelled, size_t row,
                                     size_t end) {
    const struct simd *simd = linear->lazy.simd;
    size_t last =
        linear->batch == 1 ? end - 1 : row + MIN(end - row, linear->batch - linear->batch_rows) - 1;
    struct margin_test test = {labelled->classes, (int32_t)objective->positive, objective->margin};
    size_t found = simd->seek_within_margin(linear->lazy.current, labelled->tile, row, last, &test,
                                            linear->scores);
    if (found == last)
        simd->score(linear->lazy.current, labelled->tile, last, linear->scores);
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
    for (size_t i = 0; i < linear->update_count; i++) {
        size_t output = linear->updates[i].output;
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
            scores[row * current->outputs + output] = fresh[row];
    }
}

[[gnu::always_inline]] static inline percep_status learn_row(struct training *training,
                                                             const struct labelled_batch *labelled,
                                                             size_t row, double *scores,
                                                             percep_error *error) {
    struct linear *linear = training->learner_state;
    struct objective *objective = &training->objective;
    linear->update_count =
        objective->loss->updates(objective, labelled, row, scores, linear->updates);
    training->updates += linear->update_count > 0;
    if (linear->batch > 1)
        return update_later(linear, labelled->tile, row, error);
    update_now(linear, labelled->tile, row);
    return PERCEP_OK;
}

static percep_status learn_stepwise(struct training *training,
                                    const struct labelled_batch *labelled, size_t first, size_t end,
                                    percep_error *error) {
    struct linear *linear = training->learner_state;
    struct stepwise *stepwise = &linear->stepwise;
    for (size_t row = first; row < end; row++) {
        linear->lazy.simd->score(linear->lazy.current, labelled->tile, row, linear->scores);
        stepwise_before(stepwise, &training->objective, linear->scores);
        TRY(learn_row(training, labelled, row, linear->scores, error));
        stepwise->owed |= linear->update_count > 0;
        if (linear->epoch_rows + row - first + 1 == training->rows.rows)
            TRY(linear_end_batch(linear, error));
        if (stepwise->owed && !linear->batch_rows)
            TRY(stepwise_moved(stepwise, training->model, &linear->lazy, error));
        TRY(stepwise_after(stepwise, training, labelled, row, linear->update_count > 0, error));
    }
    return PERCEP_OK;
}

/* Two short cuts give the same bits as scoring each row in its turn. With one output, rows that
 * need no update are passed over inside the kernel. With many, a few dense rows are scored at once,
 * which reads the weights once for them all. */
percep_status linear_learn_rows(struct training *training, const struct labelled_batch *labelled,
                                size_t row, size_t end, percep_error *error) {
    struct linear *linear = training->learner_state;
    if (linear->stepwise.used)
        return learn_stepwise(training, labelled, row, end, error);
    const struct simd *simd = linear->lazy.simd;
    const struct objective *objective = &training->objective;
    const struct tile *tile = labelled->tile;
    const size_t outputs = objective->outputs;
    const bool steady =
        linear->decay == 1 && !linear->lazy.paid && linear->lazy.current->factor == 1;
    const bool skips =
        outputs == 1 && objective->loss->flat_past_margin && (steady || linear->batch > 1);
    const bool looks_ahead = outputs > 1 && steady && linear->batch == 1 && !tile->starts;
    double *scores = linear->scores;
    for (size_t scored_to = row; row < end; row++) {
        if (skips) {
            row = skip_right_rows(linear, objective, labelled, row, end);
        } else if (!looks_ahead) {
            simd->score(linear->lazy.current, tile, row, scores);
        } else if (row == scored_to) {
            scored_to = MIN(row + ROWS_AHEAD, end);
            struct tile ahead = dense_rows_of(linear, tile, row, scored_to);
            simd->score_tile(linear->lazy.current, &ahead, scores = linear->scores);
        }
        TRY(learn_row(training, labelled, row, scores, error));
        if (looks_ahead && linear->update_count && row + 1 < scored_to)
            rescore_ahead(linear, tile, row + 1, scored_to, scores + outputs);
        scores += looks_ahead ? outputs : 0;
    }
    return PERCEP_OK;
}
