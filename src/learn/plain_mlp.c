/* Back-propagation as Rumelhart, Hinton and Williams (1986) give it, to be checked by hand: a
 * logistic unit for each score, targets of 0 and 1, the squared error, and w += rate * delta * x.
 */
#include "learn/linear_start.h"
#include "learn/step_log.h"
#include "model/mlp.h"

struct plain_mlp {
    struct layer *current;
    struct layer pending[MOST_LAYERS]; /* the updates of a batch of several rows */
    struct tile inputs[MOST_LAYERS];   /* of each layer after the first: one row */
    struct unit_values *units;         /* of each layer in turn */
    size_t first_unit[MOST_LAYERS + 1];
    double *sums;
    size_t batch_rows, epoch_rows;
};

static double target_of(const struct objective *objective, size_t class, size_t output) {
    return class == (objective->outputs == 1 ? objective->positive : output);
}

static double squared_error(const struct objective *objective, const double *scores, size_t class) {
    double sum = 0;
    for (size_t k = 0; k < objective->outputs; k++) {
        const double miss =
            target_of(objective, class, k) - mlp_activate(ACTIVATION_LOGISTIC, scores[k]);
        sum += miss * miss;
    }
    return sum / 2;
}

static const struct loss squared_loss = {.value = squared_error};

/* Of the activation, in terms of its output. */
static double slope(int activation, double output) {
    if (activation == ACTIVATION_RELU)
        return output > 0;
    return activation == ACTIVATION_TANH ? 1 - output * output : output * (1 - output);
}

static void choose(struct training *training) {
    percep_options *settings = &training->settings;
    settings->batch = MAX(settings->batch, 1);
    settings->epochs = settings->epochs ? settings->epochs : 1000;
    if (settings->rate == 0)
        settings->rate = 0.5 / (double)MIN(settings->batch, training->total_rows);
}

static percep_status open_learner(struct training *training, percep_error *error) {
    percep_model *model = training->model;
    const size_t real_size = model_real_size(model);
    struct plain_mlp *mlp = nullptr;
    training->learner_state = NEW(mlp, 1);
    TRY(need_memory(mlp, error));
    mlp->current = model_state(model, STATE_CURRENT);
    for (size_t i = 0; i < model->depth; i++) {
        const struct layer *layer = &mlp->current[i];
        mlp->first_unit[i + 1] = mlp->first_unit[i] + layer->outputs;
        mlp->inputs[i] = (struct tile){1, layer->width, .dense = allocate(layer->width, real_size)};
        TRY(need_memory(mlp->inputs[i].dense, error));
        if (training->settings.batch > 1)
            TRY(need_memory(layer_init_like(&mlp->pending[i], layer, real_size), error));
    }
    training->objective.loss = &squared_loss;
    /* One logistic output is a probability. Several need not sum to 1. */
    model->decision.slope = training->objective.outputs == 1;
    const size_t units = mlp->first_unit[model->depth];
    return need_memory(NEW(mlp->units, units) && NEW(mlp->sums, units), error);
}

/* Leaves the model's scores in `sums`. */
static void forward(const struct training *training, const struct tile *tile, size_t row) {
    const struct plain_mlp *mlp = training->learner_state;
    const percep_model *model = training->model;
    for (size_t i = 0; i < model->depth; i++) {
        const bool hidden = i + 1 < model->depth;
        const int activation = hidden ? training->settings.activation : ACTIVATION_LOGISTIC;
        struct unit_values *units = mlp->units + mlp->first_unit[i];
        model->encoder.simd->score(&mlp->current[i], i ? &mlp->inputs[i] : tile, i ? 0 : row,
                                   mlp->sums);
        for (size_t k = 0; k < mlp->current[i].outputs; k++) {
            units[k].sum = mlp->sums[k];
            units[k].activation = mlp_activate(activation, mlp->sums[k]);
            if (hidden)
                real_set(mlp->inputs[i + 1].dense, model_real_size(model), k, units[k].activation);
        }
    }
}

static void backward(const struct training *training, size_t class) {
    const struct plain_mlp *mlp = training->learner_state;
    const percep_model *model = training->model;
    struct unit_values *above = mlp->units + mlp->first_unit[model->depth - 1];
    for (size_t k = 0; k < training->objective.outputs; k++)
        above[k].delta = slope(ACTIVATION_LOGISTIC, above[k].activation) *
                         (target_of(&training->objective, class, k) - above[k].activation);
    for (size_t i = model->depth - 1; i > 0; i--) {
        const struct layer *layer = &mlp->current[i];
        struct unit_values *units = mlp->units + mlp->first_unit[i - 1];
        for (size_t j = 0; j < layer[-1].outputs; j++) {
            double sum = 0;
            for (size_t k = 0; k < layer->outputs; k++)
                sum += above[k].delta * real_get(layer->weights, model_real_size(model),
                                                 layer_dense_at(layer, k, j));
            units[j].delta = slope(training->settings.activation, units[j].activation) * sum;
        }
        above = units;
    }
}

static void add_updates(const struct training *training, const struct tile *tile, size_t row,
                        double rate, struct layer *layers) {
    const struct plain_mlp *mlp = training->learner_state;
    for (size_t i = 0; i < training->model->depth; i++)
        for (size_t k = 0; k < layers[i].outputs; k++) {
            const double step = rate * mlp->units[mlp->first_unit[i] + k].delta;
            training->objective.simd->add(&layers[i], i ? &mlp->inputs[i] : tile, i ? 0 : row, k,
                                          step);
            layers[i].bias[k] += training->objective.bias ? step : 0;
        }
}

static void end_batch(const struct training *training) {
    struct plain_mlp *mlp = training->learner_state;
    const size_t real_size = model_real_size(training->model);
    for (size_t i = 0; i < training->model->depth; i++) {
        struct layer *pending = &mlp->pending[i];
        for (size_t k = 0; k < pending->outputs; k++)
            layer_add_output(&mlp->current[i], k, pending, k, 1, real_size);
        memset(pending->weights, 0, pending->count * real_size);
        memset(pending->bias, 0, pending->outputs * sizeof *pending->bias);
    }
    mlp->batch_rows = 0;
}

static percep_status learn(struct training *training, const struct labelled_batch *labelled,
                           percep_error *error) {
    struct plain_mlp *mlp = training->learner_state;
    const size_t batch = training->settings.batch;
    for (size_t row = 0; row < labelled->tile->rows; row++) {
        const size_t class = (size_t)labelled->classes[row];
        const double rate =
            training->settings.rate * (labelled->weights ? labelled->weights[row] : 1);
        forward(training, labelled->tile, row);
        training->objective.total += squared_error(&training->objective, mlp->sums, class);
        backward(training, class);
        add_updates(training, labelled->tile, row, rate, batch > 1 ? mlp->pending : mlp->current);
        training->updates++;
        const bool last = ++mlp->epoch_rows == training->rows.rows;
        if (batch > 1 && (++mlp->batch_rows == batch || last))
            end_batch(training);
        if (training->steps)
            TRY(step_log_add(training->steps, training->model, labelled, row, mlp->units, true,
                             error));
    }
    return PERCEP_OK;
}

static percep_status end_epoch(struct training *training, percep_error *error) {
    ((struct plain_mlp *)training->learner_state)->epoch_rows = 0;
    return PERCEP_OK;
}

static void publish(struct training *training) {
    percep_model *model = training->model;
    model_assign(model, model->layers, model_state(model, STATE_CURRENT));
}

static void close_learner(struct training *training) {
    struct plain_mlp *mlp = training->learner_state;
    if (!mlp)
        return;
    for (size_t i = 0; i < MOST_LAYERS; i++) {
        layer_free(&mlp->pending[i]);
        free(mlp->inputs[i].dense);
    }
    free(mlp->units);
    free(mlp->sums);
    free(mlp);
}

const struct learner plain_mlp_learner = {.choose = choose,
                                          .initialise = linear_initialise,
                                          .open = open_learner,
                                          .learn = learn,
                                          .end_epoch = end_epoch,
                                          .publish = publish,
                                          .close = close_learner};
