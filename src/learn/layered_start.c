/* Where a multilayer perceptron starts: its settings and its random weights. */
#include "base/random.h"
#include "learn/layered.h"

#include <math.h>

static double clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

void layered_choose(struct training *training) {
    enum { MOST_BATCH_ROWS = 200 };
    percep_options *settings = &training->settings;
    const size_t rows = training->team_rows;
    if (!settings->batch)
        settings->batch = MOST_BATCH_ROWS;
    if (settings->rate == 0)
        settings->rate =
            settings->solver == SOLVER_SGD
                ? 0.05
                : (float)clamp(0.028 / sqrt(training->facts.mean_squared_norm), 0.001, 0.01);
    if (!settings->epochs)
        settings->epochs = (size_t)clamp(800000.0 / (double)rows, 20, 200);
}

static void randomise(struct layer *layer, size_t inputs, double gain, struct random *random,
                      size_t real_size) {
    const double reach = gain * sqrt(6 / (double)(inputs + layer->slots + layer->outputs));
    for (size_t k = 0; k < layer->outputs; k++) {
        layer->bias[k] = reach * (2 * random_unit(random) - 1);
        for (size_t j = 0; j < inputs; j++)
            real_set(layer->weights, real_size, layer_dense_at(layer, k, j),
                     reach * (2 * random_unit(random) - 1));
    }
    for (size_t slot = 0; slot < layer->slots; slot++)
        for (size_t k = 0; k < layer->outputs; k++)
            real_set(layer->weights, real_size, layer_sparse_at(layer, k, slot),
                     reach * (2 * random_unit(random) - 1));
}

/* Glorot and Bengio (2010). A logistic unit has a quarter of the slope of the others. */
percep_status layered_initialise(struct training *training, percep_error *error) {
    percep_model *model = training->model;
    struct random random = random_stream(training->settings.seed, RANDOM_START, 0);
    for (size_t i = 0; i < model->depth; i++) {
        const bool logistic = model->activation == ACTIVATION_LOGISTIC && i + 1 < model->depth;
        randomise(&model->layers[i], i ? model->layers[i - 1].outputs : model->encoder.columns,
                  logistic ? 4 : 1, &random, model_real_size(model));
    }
    return PERCEP_OK;
}
