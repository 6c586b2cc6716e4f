/* A step has two jobs. First, slices of the rows go forward through the layers and their errors
 * come back. Then blocks of the weights get their gradient and move while still in the cache. The
 * slices and blocks follow from the shapes alone, so the thread count leaves no mark. */
#include "learn/backprop.h"

#include "simd/blas.h"

#include <math.h>

enum {
    /* Less than these, and BLAS spends its time on rearranging the operands. */
    LEAST_SLICE_ROWS = 64,
    LEAST_BLOCK_COLUMNS = 112,
    MOST_BLOCK_OUTPUTS = 64, /* of a layer with too few inputs to cut */
    /* Threads pay from these numbers of multiplications, in a step and in the whole of training. */
    PRODUCTS_PER_WORKER = 400000,
    LEAST_SHARED_PRODUCTS = 100000000,
};

static void *at(const struct backprop *backprop, void *array, size_t index) {
    return (char *)array + index * model_real_size(backprop->model);
}

static struct layer *current(const struct backprop *backprop, size_t layer) {
    return &backprop->weights[layer];
}

/* What a layer takes in, from one row and column on. */
static struct operand inputs_of(const struct backprop *backprop, size_t layer, size_t row,
                                size_t column) {
    void *all = layer ? backprop->stages[layer - 1].outputs : backprop->micro_batch->tile.dense;
    const size_t width = current(backprop, layer)->width;
    return (struct operand){at(backprop, all, row * width + column), width, false};
}

static struct units slice_of(const struct backprop *backprop, size_t layer, void *array,
                             size_t first) {
    const size_t width = backprop->stages[layer].width;
    return (struct units){at(backprop, array, first * width),
                          MIN(backprop->slice_rows, backprop->micro_batch->tile.rows - first),
                          width};
}

/* Writes a layer's weighted sums, without the bias. */
static void weigh_inputs(const struct backprop *backprop, size_t layer, size_t first,
                         const struct units *sums) {
    const struct layer *weights = current(backprop, layer);
    const size_t real_size = model_real_size(backprop->model);
    const size_t inputs = backprop->stages[layer].inputs;
    if (inputs)
        blas_multiply(&(struct product){{sums->values, sums->width, false},
                                        inputs_of(backprop, layer, first, 0),
                                        {weights->weights, weights->width, true},
                                        sums->rows,
                                        weights->outputs,
                                        inputs,
                                        false},
                      real_size);
    else
        memset(sums->values, 0, sums->rows * sums->width * real_size);
    if (weights->slots)
        backprop->model->encoder.simd->sparse_forward(weights, &backprop->micro_batch->tile, first,
                                                      sums);
}

/* From the errors of a layer to those of the layer below. */
static void pass_back(const struct backprop *backprop, size_t layer, size_t first) {
    const percep_model *model = backprop->model;
    const struct layer *weights = current(backprop, layer);
    const struct stage *stage = &backprop->stages[layer], *below = stage - 1;
    const struct units errors = slice_of(backprop, layer, stage->errors, first),
                       outputs = slice_of(backprop, layer - 1, below->outputs, first);
    void *lower = slice_of(backprop, layer - 1, below->errors, first).values;
    blas_multiply(&(struct product){{lower, below->width, false},
                                    {errors.values, errors.width, false},
                                    {weights->weights, weights->width, false},
                                    errors.rows,
                                    weights->width,
                                    weights->outputs,
                                    false},
                  model_real_size(model));
    model->encoder.simd->differentiate(backprop->settings->activation, &outputs, lower);
}

static void propagate_slice(void *context, size_t slice) {
    struct backprop *backprop = context;
    const percep_model *model = backprop->model;
    const struct simd *simd = model->encoder.simd;
    const struct micro_batch *micro_batch = backprop->micro_batch;
    const size_t first = slice * backprop->slice_rows, last = model->depth - 1;
    for (size_t i = 0; i < last; i++) {
        const struct units units = slice_of(backprop, i, backprop->stages[i].outputs, first);
        weigh_inputs(backprop, i, first, &units);
        simd->activate(backprop->settings->activation, &units, backprop->stages[i].bias);
    }
    const struct units scores = slice_of(backprop, last, backprop->stages[last].errors, first);
    weigh_inputs(backprop, last, first, &scores);
    backprop->slice_losses[slice] =
        simd->output_errors(&scores, current(backprop, last)->outputs, backprop->stages[last].bias,
                            micro_batch->classes + first, micro_batch->weights + first);
    for (size_t i = last; i > 0; i--)
        pass_back(backprop, i, first);
}

static void move_weights(const struct backprop *backprop, size_t layer, size_t first,
                         size_t count) {
    const percep_model *model = backprop->model;
    void *squares = backprop->squares ? backprop->squares[layer].weights : nullptr;
    model->encoder.simd->descend(&backprop->descent,
                                 at(backprop, current(backprop, layer)->weights, first),
                                 at(backprop, backprop->stages[layer].gradient.weights, first),
                                 at(backprop, backprop->momentum[layer].weights, first),
                                 squares ? at(backprop, squares, first) : nullptr, count);
}

static struct units errors_of(const struct backprop *backprop, size_t layer) {
    const struct stage *stage = &backprop->stages[layer];
    return (struct units){stage->errors, backprop->micro_batch->tile.rows, stage->width};
}

/* Runs of weights that lie apart are too short for the processor to foresee. */
static void fetch_weights(const struct backprop *backprop, size_t layer, size_t first,
                          size_t count) {
    const size_t real_size = model_real_size(backprop->model);
    const struct layer *states[] = {backprop->weights, backprop->momentum, backprop->squares};
    for (size_t s = 0; s < COUNT_OF(states) && states[s]; s++) {
        const char *weights = states[s][layer].weights;
        for (size_t byte = 0; byte < count * real_size; byte += LINE_BYTES)
            __builtin_prefetch(weights + first * real_size + byte, 1);
    }
}

static void learn_block(const struct backprop *backprop, size_t layer, size_t block) {
    enum { RUNS_AHEAD = 2 };
    const struct stage *stage = &backprop->stages[layer];
    const struct layer *gradient = &stage->gradient;
    const size_t across = divide_up(stage->inputs, stage->block_columns);
    const size_t column = block % across * stage->block_columns,
                 output = block / across * stage->block_outputs;
    const size_t columns = MIN(stage->block_columns, gradient->width - column),
                 outputs = MIN(stage->block_outputs, gradient->outputs - output);
    const size_t first = layer_dense_at(gradient, output, column);
    blas_multiply(
        &(struct product){{at(backprop, gradient->weights, first), gradient->width, false},
                          {at(backprop, stage->errors, output), stage->width, true},
                          inputs_of(backprop, layer, 0, column),
                          outputs,
                          MIN(columns, stage->inputs - column),
                          backprop->micro_batch->tile.rows,
                          true},
        model_real_size(backprop->model));
    if (backprop->moving && across == 1)
        move_weights(backprop, layer, first, outputs * columns);
    for (size_t k = 0; backprop->moving && across > 1 && k < outputs; k++) {
        if (k + RUNS_AHEAD < outputs)
            fetch_weights(backprop, layer, first + (k + RUNS_AHEAD) * gradient->width, columns);
        move_weights(backprop, layer, first + k * gradient->width, columns);
    }
}

/* Each slot moves a turn after its weights were asked for. */
static void move_touched(const struct backprop *backprop, size_t share) {
    const struct layer *shape = current(backprop, 0);
    size_t due = NONE;
    for (size_t word = share; word * WORD_SLOTS < shape->slots; word += backprop->slot_shares) {
        for (uint64_t bits = backprop->touched[word]; bits; bits &= bits - 1) {
            const size_t next =
                layer_sparse_at(shape, 0, word * WORD_SLOTS + (size_t)__builtin_ctzll(bits));
            fetch_weights(backprop, 0, next, shape->stride);
            if (due != NONE)
                move_weights(backprop, 0, due, shape->stride);
            due = next;
        }
        backprop->touched[word] = 0;
    }
    if (due != NONE)
        move_weights(backprop, 0, due, shape->stride);
}

static void learn_slots(const struct backprop *backprop, size_t number) {
    const struct layer *gradient = &backprop->stages[0].gradient;
    const struct units errors = errors_of(backprop, 0);
    const struct slot_share share = {number, backprop->slot_shares, backprop->touched};
    backprop->model->encoder.simd->sparse_backward(gradient, &backprop->micro_batch->tile, &errors,
                                                   &share);
    if (!backprop->moving)
        return;
    if (gradient->slots > MOST_EAGER_SLOTS) {
        move_touched(backprop, number);
        return;
    }
    for (size_t slot = number * WORD_SLOTS; slot < gradient->slots;
         slot += share.shares * WORD_SLOTS)
        move_weights(backprop, 0, layer_sparse_at(gradient, 0, slot),
                     MIN(WORD_SLOTS, gradient->slots - slot) * gradient->stride);
}

static void copy_bias(const struct backprop *backprop, size_t layer) {
    const struct layer *weights = current(backprop, layer);
    for (size_t k = 0; k < weights->outputs; k++)
        real_set(backprop->stages[layer].bias, model_real_size(backprop->model), k,
                 weights->bias[k]);
}

static void learn_bias(const struct backprop *backprop, size_t layer) {
    const percep_model *model = backprop->model;
    const struct layer *gradient = &backprop->stages[layer].gradient;
    const struct units errors = errors_of(backprop, layer);
    model->encoder.simd->sum_rows(&errors, gradient->bias, gradient->outputs);
    if (!backprop->moving)
        return;
    struct descent unpenalised = backprop->descent;
    unpenalised.l2 = 0;
    backprop->bias_simd->descend(&unpenalised, current(backprop, layer)->bias, gradient->bias,
                                 backprop->momentum[layer].bias,
                                 backprop->squares ? backprop->squares[layer].bias : nullptr,
                                 gradient->outputs);
    copy_bias(backprop, layer);
}

/* The tasks are the shares of the slots, and then each layer's blocks and its bias. */
static void learn_task(void *context, size_t task) {
    const struct backprop *backprop = context;
    if (task < backprop->slot_shares) {
        learn_slots(backprop, task);
        return;
    }
    size_t layer = 0;
    for (task -= backprop->slot_shares; task > backprop->stages[layer].blocks; layer++)
        task -= backprop->stages[layer].blocks + 1;
    if (task < backprop->stages[layer].blocks)
        learn_block(backprop, layer, task);
    else
        learn_bias(backprop, layer);
}

/* A short batch at the end of an epoch makes a short step, so that every row counts alike. */
static struct descent plan_descent(const struct backprop *backprop, size_t rows) {
    const percep_options *settings = backprop->settings;
    const double step = backprop->model->progress.counters.steps + 1;
    struct descent descent = {.scale = 1 / (double)backprop->full_batch,
                              .l2 = backprop->l2 * ((double)rows / (double)backprop->full_batch),
                              .rate = settings->rate,
                              .momentum = settings->momentum};
    if (settings->solver == SOLVER_ADAM) { /* Kingma and Ba (2015), end of section 2 */
        descent.momentum = 0.9;
        descent.memory = 0.999;
        descent.epsilon = 1e-8;
        descent.rate *= sqrt(1 - pow(descent.memory, step)) / (1 - pow(descent.momentum, step));
    }
    return descent;
}

double backprop_step(struct backprop *backprop, const struct micro_batch *micro_batch,
                     size_t batch_rows) {
    const size_t rows = micro_batch->tile.rows;
    size_t slices = 1;
    while (2 * slices <= MIN(rows / LEAST_SLICE_ROWS, MOST_SLICES))
        slices *= 2;
    backprop_wait(backprop);
    backprop->micro_batch = micro_batch;
    backprop->slice_rows = divide_up(rows, slices);
    thread_pool_start(backprop->pool, propagate_slice, backprop, slices);
    thread_pool_finish(backprop->pool);

    backprop->moving = batch_rows > 0;
    if (backprop->moving) {
        backprop->descent = plan_descent(backprop, batch_rows);
        backprop->model->progress.counters.steps++;
    }
    size_t tasks = backprop->slot_shares;
    for (size_t i = 0; i < backprop->model->depth; i++)
        tasks += backprop->stages[i].blocks + 1;
    thread_pool_start(backprop->pool, learn_task, backprop, tasks);
    if (backprop->workers == 1)
        backprop_wait(backprop);

    double loss = 0;
    for (size_t i = 0; i < slices; i++)
        loss += backprop->slice_losses[i];
    return loss;
}

void backprop_wait(struct backprop *backprop) {
    thread_pool_finish(backprop->pool);
}

static bool open_stage(struct backprop *backprop, size_t layer, size_t rows) {
    const percep_model *model = backprop->model;
    const size_t real_size = model_real_size(model), line = LINE_BYTES / real_size;
    const struct layer *weights = current(backprop, layer);
    struct stage *stage = &backprop->stages[layer];
    stage->inputs = layer ? weights[-1].outputs : model->encoder.columns;
    stage->width = round_up(weights->outputs, line);
    if (stage->inputs) {
        const size_t across = MAX(weights->width / LEAST_BLOCK_COLUMNS, 1);
        const size_t down = across > 1 ? 1 : divide_up(weights->outputs, MOST_BLOCK_OUTPUTS);
        stage->block_columns = round_up(divide_up(weights->width, across), line);
        stage->block_outputs = divide_up(weights->outputs, down);
        stage->blocks = divide_up(stage->inputs, stage->block_columns) *
                        divide_up(weights->outputs, stage->block_outputs);
    }
    stage->bias = allocate(stage->width, real_size);
    stage->outputs = allocate(layer + 1 < model->depth ? rows * stage->width : 0, real_size);
    stage->errors = allocate(rows * stage->width, real_size);
    if (!stage->bias || !stage->outputs || !stage->errors)
        return false;
    /* The padding must win no share of the softmax. */
    for (size_t k = weights->outputs; layer + 1 == model->depth && k < stage->width; k++)
        real_set(stage->bias, real_size, k, -INFINITY);
    copy_bias(backprop, layer);
    return layer_init_like(&stage->gradient, weights, real_size);
}

static size_t workers_worth_having(const struct training *training, size_t rows) {
    const percep_model *model = training->model;
    size_t products = model->layers[0].outputs *
                      batch_encoder_row_bytes(&model->encoder, training->rows.data) /
                      model_real_size(model);
    for (size_t i = 1; i < model->depth; i++)
        products += model->layers[i].count;
    const double epochs = (double)training->settings.epochs -
                          (double)(model->progress.epochs - model->progress.earlier_epochs);
    if (epochs * (double)training->rows.rows * (double)products < LEAST_SHARED_PRODUCTS)
        return 1;
    const size_t worthwhile = MIN(rows * products / PRODUCTS_PER_WORKER, MOST_SLICES);
    return MIN(pipeline_workers(training->settings.threads, SIZE_MAX), MAX(worthwhile, 1));
}

percep_status backprop_open(struct backprop *backprop, struct training *training, size_t rows,
                            percep_error *error) {
    percep_model *model = training->model;
    *backprop = (struct backprop){.model = model,
                                  .weights = model_state(model, STATE_CURRENT),
                                  .settings = &training->settings,
                                  .full_batch = MIN(training->settings.batch, training->rows.rows),
                                  .l2 = training->settings.l2,
                                  .bias_simd = simd_choose(true),
                                  .workers = workers_worth_having(training, rows)};
    TRY(model_need_state(model, STATE_MOMENTUM, &backprop->momentum, error));
    if (training->settings.solver == SOLVER_ADAM)
        TRY(model_need_state(model, STATE_SQUARES, &backprop->squares, error));
    for (size_t i = 0; i < model->depth; i++)
        TRY(need_memory(open_stage(backprop, i, rows), error));
    TRY(need_memory(NEW(backprop->touched, divide_up(model->encoder.slots, WORD_SLOTS)), error));
    TRY(blas_open(&backprop->workers, &training->settings.listener, error));
    backprop->blas_is_open = true;
    backprop->slot_shares = model->encoder.slots > 0;
    while (backprop->slot_shares && backprop->slot_shares < backprop->workers)
        backprop->slot_shares *= 2;
    backprop->pool = thread_pool_new(backprop->workers);
    return need_memory(backprop->pool, error);
}

void backprop_close(struct backprop *backprop) {
    thread_pool_free(backprop->pool);
    if (backprop->blas_is_open)
        blas_close();
    for (size_t i = 0; i < MOST_LAYERS; i++) {
        struct stage *stage = &backprop->stages[i];
        free(stage->bias);
        free(stage->outputs);
        free(stage->errors);
        layer_free(&stage->gradient);
    }
    free(backprop->touched);
}
