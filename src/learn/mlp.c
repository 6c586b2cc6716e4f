/* The learner of models with hidden layers: cuts batches into batches for back-propagation. */
#include "learn/mlp_start.h"

#include "learn/backprop.h"
#include "learn/totals.h"
#include "model/mlp.h"

#include <math.h>

struct mlp {
    struct backprop backprop;
    struct layer *average;       /* null unless that is what is kept */
    struct mlp_penalty *penalty; /* null unless it is automatic */
    /* One fills while the threads are still busy with the other. */
    struct micro_batch portions[2], *filling;
    size_t micro_batch_rows; /* that each has room for */
    size_t batch_rows;       /* gathered since the weights last moved */
    double mean_weight;
};

/* Dividing by a batch's own weight would cancel the weights of a batch of like rows. */
static percep_status weigh_rows(struct training *training, percep_error *error) {
    struct mlp *mlp = training->learner_state;
    percep_model *model = training->model;
    const percep_options *settings = &training->settings;
    struct class_totals totals;
    TRY(class_totals_of(training, &totals, error));
    mlp->mean_weight = totals.weight / (double)training->rows.rows;
    if (mlp_adapts_penalty(training) && totals.entropy > 0) {
        buffer_add(model->arrays,
                   &(struct mlp_penalty){mlp_most_penalty(training), totals.entropy, 0},
                   sizeof *mlp->penalty);
        TRY(need_memory(!model->arrays->failed, error));
    }
    if (options_given(settings, "l2"))
        buffer_free(model->arrays);
    mlp->penalty = mlp_penalty_of(model);
    return PERCEP_OK;
}

static percep_status open_average(struct training *training, percep_error *error) {
    struct mlp *mlp = training->learner_state;
    percep_model *model = training->model;
    if (training->settings.keep != KEEP_AVERAGE ||
        (mlp->average = model_state(model, STATE_AVERAGE)))
        return PERCEP_OK;
    TRY(model_need_state(model, STATE_AVERAGE, &mlp->average, error));
    model_assign(model, mlp->average, model->layers);
    return PERCEP_OK;
}

static bool open_micro_batch(struct micro_batch *micro_batch, const percep_model *model,
                             size_t rows) {
    struct tile *tile = &micro_batch->tile;
    tile->width = model->encoder.width;
    tile->dense = allocate(rows * tile->width, model_real_size(model));
    return tile->dense && NEW(tile->starts, rows + 1) && NEW(micro_batch->classes, rows) &&
           NEW(micro_batch->weights, rows);
}

static percep_status open_learner(struct training *training, percep_error *error) {
    struct mlp *mlp = nullptr;
    training->learner_state = NEW(mlp, 1);
    TRY(need_memory(mlp, error));
    const size_t rows =
        MIN(MIN(training->settings.batch, training->rows.rows), MOST_MICRO_BATCH_ROWS);
    mlp->micro_batch_rows = rows;
    mlp->filling = mlp->portions;
    for (size_t i = 0; i < COUNT_OF(mlp->portions); i++)
        TRY(need_memory(open_micro_batch(&mlp->portions[i], training->model, rows), error));
    TRY(weigh_rows(training, error));
    TRY(open_average(training, error));
    training->objective.loss = &cross_entropy_loss;
    TRY(backprop_open(&mlp->backprop, training, rows, error));
    if (mlp->penalty)
        mlp->backprop.l2 = mlp->penalty->present;
    return PERCEP_OK;
}

static bool gather_sparse(struct micro_batch *micro_batch, const struct tile *source, size_t first,
                          size_t count, size_t real_size) {
    struct tile *tile = &micro_batch->tile;
    const size_t held = tile->starts[tile->rows], start = source->starts[first];
    const size_t entries = source->starts[first + count] - start;
    micro_batch->slots.size = held * sizeof *tile->slots;
    micro_batch->values.size = held * real_size;
    buffer_add(&micro_batch->slots, source->slots + start, entries * sizeof *tile->slots);
    buffer_add(&micro_batch->values, (const char *)source->values + start * real_size,
               entries * real_size);
    for (size_t i = 1; i <= count; i++)
        tile->starts[tile->rows + i] = held + source->starts[first + i] - start;
    tile->slots = (uint32_t *)micro_batch->slots.bytes;
    tile->values = micro_batch->values.bytes;
    return !micro_batch->slots.failed && !micro_batch->values.failed;
}

static bool gather(const struct training *training, const struct labelled_batch *labelled,
                   size_t first, size_t count) {
    const struct mlp *mlp = training->learner_state;
    const percep_model *model = training->model;
    struct micro_batch *micro_batch = mlp->filling;
    struct tile *tile = &micro_batch->tile;
    const size_t real_size = model_real_size(model), row_bytes = tile->width * real_size;
    if (labelled->tile->starts &&
        !gather_sparse(micro_batch, labelled->tile, first, count, real_size))
        return false;
    memcpy((char *)tile->dense + tile->rows * row_bytes,
           (const char *)labelled->tile->dense + first * row_bytes, count * row_bytes);
    const bool two_classes = percep_model_scores(model) == 1;
    for (size_t i = first; i < first + count; i++, tile->rows++) {
        micro_batch->classes[tile->rows] =
            two_classes ? (size_t)labelled->classes[i] == model->positive : labelled->classes[i];
        micro_batch->weights[tile->rows] =
            labelled->weights ? labelled->weights[i] / mlp->mean_weight : 1;
    }
    return true;
}

static void hand_over(struct training *training, bool ends_batch) {
    struct mlp *mlp = training->learner_state;
    training->objective.total +=
        backprop_step(&mlp->backprop, mlp->filling, ends_batch ? mlp->batch_rows : 0);
    training->updates += ends_batch;
    if (ends_batch)
        mlp->batch_rows = 0;
    if (mlp->backprop.workers > 1)
        mlp->filling = &mlp->portions[mlp->filling == mlp->portions];
    mlp->filling->tile.rows = 0;
}

static percep_status learn(struct training *training, const struct labelled_batch *labelled,
                           percep_error *error) {
    struct mlp *mlp = training->learner_state;
    const size_t batch = training->settings.batch;
    for (size_t first = 0, count = 0; first < labelled->tile->rows; first += count) {
        /* Only now is it known that a full micro-batch is not the epoch's last. */
        if (mlp->filling->tile.rows == mlp->micro_batch_rows)
            hand_over(training, false);
        count = MIN(mlp->micro_batch_rows - mlp->filling->tile.rows, batch - mlp->batch_rows);
        count = MIN(count, labelled->tile->rows - first);
        TRY(need_memory(gather(training, labelled, first, count), error));
        mlp->batch_rows += count;
        if (mlp->batch_rows == batch)
            hand_over(training, true);
    }
    return PERCEP_OK;
}

/* Late epochs count most. The shares do not depend on how many are to come, so a run can be
 * lengthened. */
static void update_average(const struct mlp *mlp, const percep_model *model) {
    const double share = fmax(4 / ((double)model->progress.epochs + 4), 0.1);
    for (size_t i = 0; i < model->depth; i++) {
        const struct layer *average = &mlp->average[i], *current = &mlp->backprop.weights[i];
        model->encoder.simd->combine(average->weights, 1 - share, average->weights, share,
                                     current->weights, 1, current->count);
        mlp->backprop.bias_simd->combine(average->bias, 1 - share, average->bias, share,
                                         current->bias, 1, current->outputs);
    }
}

/* As in the square-root lasso, the noise sets the penalty, so no rows need be held out. It comes in
 * gradually, as at full strength it would crush an interaction before that was found. */
static void update_penalty(struct mlp *mlp, const struct training *training) {
    struct mlp_penalty *penalty = mlp->penalty;
    const double loss = training->objective.total / (double)training->rows.rows;
    const double onset = fmin(training->model->progress.counters.steps / 30, 1);
    mlp->backprop.l2 = penalty->present =
        onset * penalty->most * sqrt(fmin(loss / penalty->constant_loss, 1));
}

static percep_status end_epoch(struct training *training, percep_error *error) {
    struct mlp *mlp = training->learner_state;
    if (mlp->batch_rows)
        hand_over(training, true);
    backprop_wait(&mlp->backprop);
    if (!isfinite(training->objective.total))
        return fail(error, PERCEP_BAD_DATA,
                    "the loss grew too large to hold; lower --rate, or use --scale auto");
    if (mlp->average)
        update_average(mlp, training->model);
    if (mlp->penalty)
        update_penalty(mlp, training);
    return PERCEP_OK;
}

static void publish(struct training *training) {
    const struct mlp *mlp = training->learner_state;
    percep_model *model = training->model;
    model_assign(model, model->layers, mlp->average ? mlp->average : mlp->backprop.weights);
}

static void close_learner(struct training *training) {
    struct mlp *mlp = training->learner_state;
    if (!mlp)
        return;
    backprop_close(&mlp->backprop);
    for (size_t i = 0; i < COUNT_OF(mlp->portions); i++) {
        struct micro_batch *micro_batch = &mlp->portions[i];
        free(micro_batch->tile.dense);
        free(micro_batch->tile.starts);
        buffer_free(&micro_batch->slots);
        buffer_free(&micro_batch->values);
        free(micro_batch->classes);
        free(micro_batch->weights);
    }
    free(mlp);
}

const struct learner mlp_learner = {mlp_choose,
                                    mlp_initialise,
                                    open_learner,
                                    learn,
                                    end_epoch,
                                    publish,
                                    close_learner,
                                    .squares_state = STATE_SQUARES,
                                    .shares_batches = true};
