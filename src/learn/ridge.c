#include "learn/ridge.h"

#include "base/sort.h"
#include "encode/signal.h"
#include "learn/least_squares.h"
#include "objective/rule.h"

struct ridge {
    struct least_squares problem;
    size_t room; /* for so many rows */
    int32_t *classes;
    double *targets, *weights;
    char *solution; /* a row of weights for each output */
    uint8_t *kept;  /* for each feature */
    struct sparse_entry *ranked;
};

static void choose(struct training *training) {
    training->settings.epochs = 1;
}

static percep_status initialise(struct training *training, percep_error *error) {
    return PERCEP_OK;
}

static percep_status open_learner(struct training *training, percep_error *error) {
    struct ridge *ridge = nullptr;
    training->learner_state = NEW(ridge, 1);
    TRY(need_memory(ridge, error));
    const struct encoder *encoder = &training->model->encoder;
    const size_t rows = ridge->room = MIN(training->rows.rows, MOST_RIDGE_ROWS),
                 outputs = training->objective.outputs,
                 bytes = encoder->width * encoder->simd->real_size;
    if (rows < training->rows.rows)
        notify(&training->settings.listener,
               "with --select, a model of signals learns from %zu of them, drawn at random", rows);
    training->objective.rule = rule_named("logistic");
    training->objective.loss = training->objective.rule->loss;
    ridge->problem = (struct least_squares){encoder->simd,
                                            {allocate(rows, bytes), 0, encoder->width},
                                            outputs,
                                            NEW(ridge->targets, rows * outputs),
                                            .weights = NEW(ridge->weights, rows)};
    ridge->solution = allocate(outputs, bytes);
    return need_memory(ridge->problem.features.values && ridge->targets && ridge->weights &&
                           ridge->solution && NEW(ridge->classes, rows) &&
                           NEW(ridge->kept, encoder->columns) &&
                           NEW(ridge->ranked, encoder->columns),
                       error);
}

static percep_status learn(struct training *training, const struct labelled_batch *labelled,
                           percep_error *error) {
    struct ridge *ridge = training->learner_state;
    struct units *features = &ridge->problem.features;
    const size_t bytes = features->width * model_real_size(training->model);
    for (size_t i = 0; i < labelled->tile->rows && features->rows < ridge->room; i++) {
        const size_t row = features->rows++, class = (size_t)labelled->classes[i];
        memcpy((char *)features->values + row * bytes, (char *)labelled->tile->dense + i * bytes,
               bytes);
        ridge->classes[row] = labelled->classes[i];
        ridge->weights[row] =
            fmax(labelled->weights ? labelled->weights[i] / training->mean_weight : 1, 1e-9);
        for (size_t k = 0; k < ridge->problem.outputs; k++)
            ridge->targets[k * ridge->room + row] =
                class == (ridge->problem.outputs > 1 ? k : training->model->positive) ? 1 : -1;
    }
    training->updates += labelled->tile->rows;
    return PERCEP_OK;
}

static percep_status solve(struct ridge *ridge, size_t columns, const percep_options *settings,
                           percep_error *error) {
    const struct least_squares *problem = &ridge->problem;
    const size_t width = problem->features.width, bytes = width * problem->simd->real_size;
    TRY(least_squares_solve(&ridge->problem, columns, settings, error));
    memset(ridge->solution, 0, problem->outputs * bytes);
    for (size_t row = 0; row < ridge->room; row++)
        for (size_t k = 0; k < problem->outputs; k++)
            problem->simd->add_scaled(ridge->solution + k * bytes,
                                      problem->duals[k * ridge->room + row],
                                      (char *)problem->features.values + row * bytes, width);
    return PERCEP_OK;
}

static int strongest_first(const void *left, const void *right) {
    const struct sparse_entry *a = left, *b = right;
    return a->value != b->value ? (a->value < b->value) - (a->value > b->value)
                                : entries_by_index(left, right);
}

/* Keeps the `count` of the first `columns` features that have the largest weights, and closes up.
 */
static void drop_weakest(struct ridge *ridge, size_t columns, size_t count) {
    struct units *features = &ridge->problem.features;
    const size_t size = ridge->problem.simd->real_size, width = round_up(count, LINE_BYTES / size);
    for (size_t j = 0; j < columns; j++) {
        ridge->ranked[j] = (struct sparse_entry){(uint32_t)j, 0};
        for (size_t k = 0; k < ridge->problem.outputs; k++)
            ridge->ranked[j].value +=
                pow(real_get(ridge->solution, size, k * features->width + j), 2);
    }
    qsort(ridge->ranked, columns, sizeof *ridge->ranked, strongest_first);
    qsort(ridge->ranked, count, sizeof *ridge->ranked, entries_by_index);
    for (size_t i = 0; i < features->rows * width; i++)
        real_set(features->values, size, i,
                 i % width < count
                     ? real_get(features->values, size,
                                i / width * features->width + ridge->ranked[i % width].index)
                     : 0);
    features->width = width;
    for (size_t j = 0, place = 0, next = 0; place < columns; j++) {
        if (!ridge->kept[j])
            continue;
        ridge->kept[j] = next < count && ridge->ranked[next].index == place;
        next += ridge->kept[j];
        place++;
    }
}

/* Recursive elimination. The encoder, the layer and its state then shrink to what is left. */
static percep_status select_features(struct ridge *ridge, struct training *training,
                                     percep_error *error) {
    percep_model *model = training->model;
    const size_t wanted = training->settings.select;
    memset(ridge->kept, 1, model->encoder.columns);
    for (size_t columns = model->encoder.columns, count = 0; columns > wanted; columns = count) {
        count = MAX(columns * 2 / 3, wanted);
        drop_weakest(ridge, columns, count);
        TRY(solve(ridge, count, &training->settings, error));
    }
    TRY(signal_keep_features(&model->encoder, ridge->kept, error));
    struct layer *layers[] = {model->layers, model_state(model, STATE_CURRENT)};
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        layer_free(layers[i]);
        TRY(need_memory(layer_init(layers[i], ridge->problem.outputs, model->encoder.width, 0,
                                   model_real_size(model)),
                        error));
    }
    return PERCEP_OK;
}

/* The log loss of the left-out scores times `factor`. As in Platt's method, each row counts a
 * little for the other classes, so that rows that are all right do not make the model certain. */
static double left_out_loss(const struct ridge *ridge, size_t positive, double factor) {
    const size_t outputs = ridge->problem.outputs, classes = MAX(outputs, 2);
    const double doubt = 1 / (double)(ridge->room + 2);
    double loss = 0;
    for (size_t row = 0; row < ridge->room; row++) {
        double total = 0, expected = 0;
        for (size_t k = 0; k < classes; k++) {
            const double score =
                factor * (outputs == 1 && k != positive
                              ? 0
                              : ridge->problem.left_out[(outputs > 1 ? k : 0) * ridge->room + row]);
            total += exp(score);
            expected += score * (k == (size_t)ridge->classes[row] ? 1 - doubt
                                                                  : doubt / (double)(classes - 1));
        }
        loss += ridge->weights[row] * (log(total) - expected);
    }
    return loss;
}

static percep_status end_epoch(struct training *training, percep_error *error) {
    enum { FACTORS = 40 };
    struct ridge *ridge = training->learner_state;
    percep_model *model = training->model;
    TRY(solve(ridge, model->encoder.columns, &training->settings, error));
    if (training->settings.select && training->settings.select < model->encoder.columns)
        TRY(select_features(ridge, training, error));
    double factor = 0.25;
    for (size_t i = 0; i < FACTORS && left_out_loss(ridge, model->positive, 1.15 * factor) <
                                          left_out_loss(ridge, model->positive, factor);
         i++)
        factor *= 1.15;
    struct layer *layer = model_state(model, STATE_CURRENT);
    model->encoder.simd->add_scaled(layer->weights, factor, ridge->solution, layer->count);
    for (size_t k = 0; k < layer->outputs; k++)
        layer->bias[k] = factor * ridge->problem.bias[k];
    model->progress.stop = STOP_OPTIMUM;
    return PERCEP_OK;
}

static void publish(struct training *training) {
    model_assign(training->model, training->model->layers,
                 model_state(training->model, STATE_CURRENT));
}

static void close_learner(struct training *training) {
    struct ridge *ridge = training->learner_state;
    if (!ridge)
        return;
    void *owned[] = {ridge->problem.features.values,
                     ridge->problem.duals,
                     ridge->problem.left_out,
                     ridge->problem.bias,
                     ridge->classes,
                     ridge->targets,
                     ridge->weights,
                     ridge->solution,
                     ridge->kept,
                     ridge->ranked,
                     ridge};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}

const struct learner ridge_learner = {.choose = choose,
                                      .initialise = initialise,
                                      .open = open_learner,
                                      .learn = learn,
                                      .end_epoch = end_epoch,
                                      .publish = publish,
                                      .close = close_learner};
