/* Where a multilayer perceptron starts: its settings and its random weights. */
#include "base/random.h"
#include "learn/backprop.h"
#include "learn/layered.h"

#include <math.h>

static double clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

/* Adam moves every weight by about the rate, so the more inputs a unit has, the more it feels. */
static double usual_rate(const struct training *training) {
    const double norm = training->facts.mean_squared_norm;
    const double rate = training->settings.solver == SOLVER_ADAM
                            ? clamp(0.025 / sqrt(norm), 0.001, 0.003)
                            : clamp(10 / norm, 0.01, 0.1);
    return round(rate * 1e4) / 1e4;
}

static size_t usual_epochs(const struct training *training) {
    const double rows = (double)training->team_rows;
    /* With a weight for every rare word, the rows are learnt by heart in a few hundred steps. */
    if (training->model->encoder.slots > MAX(training->team_rows, MOST_EAGER_SLOTS))
        return (size_t)clamp(40000 / rows, 10, 100);
    return (size_t)fmax(clamp(1000000 / rows, 20, 100), fmin(16000 / rows, 1000));
}

void layered_choose(struct training *training) {
    enum { USUAL_BATCH = 200 };
    percep_options *settings = &training->settings;
    if (!settings->batch)
        settings->batch = USUAL_BATCH;
    if (settings->rate == 0)
        settings->rate = usual_rate(training);
    if (!settings->epochs)
        settings->epochs = usual_epochs(training);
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
