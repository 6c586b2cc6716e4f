#include "learn/online.h"

#include "learn/training_log.h"
#include "parallel/communicator.h"

#include <math.h>

/* A rate is over the length of a row, so that a step moves a score as far however many features
 * share it. The damping keeps a small first error from causing a full step: at first, a sparse
 * row's score moves by FIRST_MOVE times its error. */
static const double DENSE_RATE = 1, SPARSE_RATE = 1.5, INDICATOR_RATE = 0.6, BIAS_RATE = 0.5,
                    DAMPING = 0.25, FIRST_MOVE = 7, LEAST_ERROR = 1e-3;

/* Each label of a set is rare, so nearly all its errors are small. They must stay small steps. */
static const double SET_RATE = 3, SET_FIRST_MOVE = 1.5, SET_LEAST_ERROR = 1e-2;
enum { MOST_BATCH_ROWS = 64, MOST_AVERAGED_SPARSE = 4096, LEAST_WINDOW = 4000 };

double online_squared_norm(const percep_model *model) {
    const struct buffer *array = &model->arrays[ARRAY_ONLINE];
    const struct online_memory *memory = (const struct online_memory *)array->bytes;
    return array->size == sizeof *memory ? 1 + memory->dense_norm + memory->sparse_norm : 0;
}

static percep_status open_memory(struct online *online, percep_model *model, percep_error *error) {
    struct buffer *array = &model->arrays[ARRAY_ONLINE];
    const size_t count = sizeof *online->memory / sizeof(double);
    bool whole = array->size == sizeof *online->memory && model_state(model, STATE_RATES);
    for (size_t i = 0; whole && i < count; i++)
        whole = ((const double *)array->bytes)[i] >= 0;
    if (!whole) {
        array->size = 0;
        buffer_add(array, &(struct online_memory){}, sizeof *online->memory);
    }
    online->memory = (struct online_memory *)array->bytes;
    return need_memory(!array->failed, error);
}

percep_status online_open(struct online *online, struct training *training, percep_error *error) {

    percep_model *model = training->model;
    const size_t real_size = model_real_size(model);
    TRY(open_memory(online, model, error));
    online->categories = model->encoder.schema.categories && !model->encoder.schema.texts;
    TRY(model_need_state(model, STATE_RATES, &online->squares, error));
    const struct layer *current = online->current = model_state(model, STATE_CURRENT);
    /* An average of many sparse weights would cost more than learning them, and their falling
     * rates make them steady without one. */
    if (training->settings.keep != KEEP_LAST && training->settings.l1 == 0 &&
        current->slots * current->stride <= MOST_AVERAGED_SPARSE) {
        const bool fresh = !model_state(model, STATE_AVERAGE);
        TRY(model_need_state(model, STATE_AVERAGE, &online->average, error));
        if (fresh)
            layer_assign(online->average, current, real_size);
    }
    return need_memory(
        layer_init(&online->gradient, current->outputs, current->width, 0, real_size), error);
}

/* Batches grow with the rows seen, as the steps shrink. */
static void begin_batch(struct online *online, const struct simd *simd,
                        const struct labelled_batch *labelled, size_t row) {
    enum { REMEMBERED_BATCHES = 256, ROWS_A_BATCH_ROW = 32 };
    struct online_memory *memory = online->memory;
    const struct tile *tile = labelled->tile;
    const size_t real_size = simd->real_size;
    const size_t start = tile->starts ? tile->starts[row] : 0;
    const size_t entries = tile->starts ? tile->starts[row + 1] - start : 0;
    const char *dense = tile->width ? (char *)tile->dense + row * tile->width * real_size : nullptr;
    const char *sparse = entries ? (char *)tile->values + start * real_size : nullptr;
    const double share = 1 / fmin(++memory->batches, REMEMBERED_BATCHES);
    memory->dense_norm += share * (simd->dot(dense, dense, tile->width) - memory->dense_norm);
    memory->sparse_norm += share * (simd->dot(sparse, sparse, entries) - memory->sparse_norm);
    memory->entries += share * ((double)entries - memory->entries);

    /* Only the ratios of the rows' weights matter. */
    const double weight =
        (memory->weight + (labelled->weights ? labelled->weights[row] : 1)) / (memory->rows + 1);
    const double damping = fmax(DAMPING * weight * weight, 1e-30);
    const double sparse_norm = memory->sparse_norm > 0 ? memory->sparse_norm : 1;
    /* A rare category says less than a rare word does, and its rows are noisier. */
    const bool indicators = online->current->outputs == 1 &&
                            (online->categories ||
                             fabs(memory->sparse_norm - memory->entries) < 1e-3 * memory->entries);
    const bool sets = labelled->lists;
    const double rate = sets         ? SET_RATE
                        : indicators ? INDICATOR_RATE
                                     : SPARSE_RATE,
                 root = weight * rate / (sets ? SET_FIRST_MOVE : FIRST_MOVE);
    online->dense_step =
        (struct adagrad){.rate = DENSE_RATE / sqrt(1 + memory->dense_norm), .damping = damping};
    online->sparse_step =
        (struct adagrad){rate / sqrt(sparse_norm), fmax(root * root * sparse_norm, 1e-30),
                         .least_error = (sets ? SET_LEAST_ERROR : LEAST_ERROR) * weight};
    online->batch = (size_t)fmin(memory->rows / ROWS_A_BATCH_ROW + 1, MOST_BATCH_ROWS);
}

static struct adagrad with_penalties(struct adagrad step, const struct online *online,
                                     const percep_options *settings, size_t rows) {
    const double weight = (double)rows * online->memory->weight / online->memory->rows;
    step.l1 = settings->l1 * weight;
    step.l2 = settings->l2 * weight;
    return step;
}

static void penalise_sparse(struct online *online, const struct training *training) {
    const struct layer *current = online->current;
    const struct simd *simd = training->objective.simd;
    const size_t offset = layer_sparse_at(current, 0, 0) * simd->real_size;
    const struct adagrad step =
        with_penalties(online->sparse_step, online, &training->settings, online->unpenalised_rows);
    simd->adagrad(&step, (char *)current->weights + offset,
                  (char *)online->squares->weights + offset, nullptr,
                  current->slots * current->stride);
    online->unpenalised_rows = 0;
}

/* The average forgets, so that it follows a boundary that moves. */
static void update_average(const struct online *online, const struct training *training) {
    const struct layer *current = online->current, *average = online->average;
    const double window =
        fmin(online->memory->rows / 4, fmax(LEAST_WINDOW, (double)training->rows.rows / 4));
    const double share = fmin((double)online->batch_rows / window, 1);
    training->objective.simd->combine(average->weights, 1 - share, average->weights, share,
                                      current->weights, 1, current->count);
    for (size_t k = 0; k < current->outputs; k++)
        average->bias[k] += share * (current->bias[k] - average->bias[k]);
}

/* Rates that have fallen would follow a moving boundary too slowly. So where rows come in their own
 * order, old gradients fade, and a jump in the loss raises the rates at once. */
static void watch_for_drift(struct online *online, const struct training *training) {
    enum { RECENT_ROWS = 256, USUAL_ROWS = 8192, SETTLING_ROWS = 1024, FADING_ROWS = 65536 };
    struct online_memory *memory = online->memory;
    const struct simd *simd = training->objective.simd;
    const struct layer *squares = online->squares;
    const double rows = (double)online->batch_rows;
    const double loss = online->batch_loss / rows * memory->rows / fmax(memory->weight, 1e-300);
    memory->recent_loss += (loss - memory->recent_loss) * rows / fmin(memory->rows, RECENT_ROWS);
    memory->usual_loss += (loss - memory->usual_loss) * rows / fmin(memory->rows, USUAL_ROWS);
    if (training->settings.shuffle && !training->model->progress.earlier_epochs)
        return;
    const bool jumped =
        memory->rows >= SETTLING_ROWS && memory->recent_loss > 1.5 * memory->usual_loss + 0.1;
    const double kept = jumped ? 0.25 : 1 - rows / FADING_ROWS;
    simd->combine(squares->weights, kept, squares->weights, 0, squares->weights, 1,
                  jumped ? squares->count : online->gradient.count);
    for (size_t k = 0; k < squares->outputs; k++)
        squares->bias[k] *= kept;
    if (!jumped)
        return;
    /* Weights that were sure of the old boundary would take long to turn. */
    for (size_t k = 0; k < squares->outputs; k++)
        online->current->bias[k] *= 0.75;
    simd->combine(online->current->weights, 0.75, online->current->weights, 0,
                  online->current->weights, 1, squares->count);
    memory->recent_loss = memory->usual_loss;
    memory->weight *= SETTLING_ROWS / memory->rows;
    memory->rows = SETTLING_ROWS;
}

static void end_batch(struct online *online, struct training *training) {
    enum { WEIGHTS_A_ROW = 64 }; /* what the penalties of sparse weights may cost */
    const struct layer *current = online->current, *gradient = &online->gradient;
    const struct adagrad step =
        with_penalties(online->dense_step, online, &training->settings, online->batch_rows);
    training->objective.simd->adagrad(&step, current->weights, online->squares->weights,
                                      gradient->weights, gradient->count);
    for (size_t k = 0; k < current->outputs; k++) {
        const double slope = gradient->bias[k], rate = fmax(step.rate, BIAS_RATE);
        online->squares->bias[k] += slope * slope;
        current->bias[k] -= rate * slope / sqrt(online->squares->bias[k] + step.damping);
        gradient->bias[k] = 0;
    }
    online->unpenalised_rows += online->batch_rows;
    if (online->unpenalised_rows * WEIGHTS_A_ROW >= current->count)
        penalise_sparse(online, training);
    if (online->average)
        update_average(online, training);
    watch_for_drift(online, training);
    training->objective.total += online->batch_loss;
    online->batch_rows = 0;
    online->batch_loss = 0;
}

static void validate_progressively(const struct training *training, const struct row_errors *found,
                                   const struct labelled_batch *labelled, size_t first,
                                   size_t count) {
    const struct objective *objective = &training->objective;
    struct progressive *sums = training->progressive;
    for (size_t i = 0; i < count; i++) {
        const double weight = labelled->weights ? labelled->weights[first + i] : 1,
                     *scores = found->scores + i * objective->outputs;
        const size_t answer = objective->outputs > 1
                                  ? objective->simd->largest(scores, objective->outputs)
                              : *scores >= 0 ? objective->positive
                                             : !objective->positive;
        sums->weight += weight;
        sums->right += answer == (size_t)labelled->classes[first + i] ? weight : 0;
        sums->loss += real_get(found->losses, objective->simd->real_size, i);
    }
}

percep_status online_learn(struct online *online, struct training *training,
                           const struct labelled_batch *labelled, percep_error *error) {
    struct objective *objective = &training->objective;
    const struct simd *simd = objective->simd;
    const struct tile *tile = labelled->tile;
    struct row_errors *found = &online->found;
    for (size_t row = 0, count = 0; row < tile->rows; row += count) {
        if (!online->batch_rows)
            begin_batch(online, simd, labelled, row);
        count = tile->starts ? 1 : MIN(tile->rows - row, online->batch - online->batch_rows);
        TRY(need_memory(row_errors_find(found, objective, online->current, labelled, row, count),
                        error));

        online->batch_loss =
            add_reals(online->batch_loss, found->losses, simd->real_size, count, 1);
        if (training->progressive)
            validate_progressively(training, found, labelled, row, count);
        gradient_add_dense(&online->gradient, objective, tile, row, &found->errors);
        if (tile->starts)
            simd->adagrad_row(&online->sparse_step, online->current, online->squares, tile, row,
                              found->errors.values);
        online->memory->rows += (double)count;
        for (size_t i = 0; labelled->weights && i < count; i++)
            online->memory->weight += labelled->weights[row + i];
        online->memory->weight += labelled->weights ? 0 : (double)count;
        if ((online->batch_rows += count) == online->batch)
            end_batch(online, training);
    }
    training->updates += tile->rows;
    return PERCEP_OK;
}

/* Each rank's weights count as much as its rows. */
static percep_status mix(struct online *online, const struct training *training,
                         percep_error *error) {
    const percep_team *communicator = &training->settings.communicator;
    const size_t real_size = model_real_size(training->model), count = online->current->count;
    const size_t outputs = online->current->outputs;
    const double share =
        (double)training->rows.rows / (double)communicator_total(communicator, training->rows.rows);
    struct layer *layers[] = {online->current, online->squares, online->average};
    double *shared = allocate(count + outputs, sizeof *shared);
    TRY(need_memory(shared, error));
    for (size_t n = 0; n < COUNT_OF(layers) && layers[n]; n++) {
        for (size_t i = 0; i < count + outputs; i++)
            shared[i] = share * (i < count ? real_get(layers[n]->weights, real_size, i)
                                           : layers[n]->bias[i - count]);
        communicator_sum(communicator, shared, count + outputs);
        for (size_t i = 0; i < count; i++)
            real_set(layers[n]->weights, real_size, i, shared[i]);
        memcpy(layers[n]->bias, shared + count, outputs * sizeof *shared);
    }
    free(shared);
    double means[offsetof(struct online_memory, plan) / sizeof(double)];
    memcpy(means, online->memory, sizeof means);
    for (size_t i = 0; i < COUNT_OF(means); i++)
        means[i] *= share;
    communicator_sum(communicator, means, COUNT_OF(means));
    memcpy(online->memory, means, sizeof means);
    return PERCEP_OK;
}

percep_status online_end_epoch(struct online *online, struct training *training,
                               percep_error *error) {
    if (online->batch_rows)
        end_batch(online, training);
    if (online->unpenalised_rows)
        penalise_sparse(online, training);
    return communicator_present(&training->settings.communicator) ? mix(online, training, error)
                                                                  : PERCEP_OK;
}

void online_close(struct online *online) {
    layer_free(&online->gradient);
    row_errors_free(&online->found);
}
