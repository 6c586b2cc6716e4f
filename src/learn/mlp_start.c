#include "learn/mlp_start.h"

#include "base/random.h"
#include "learn/backprop.h"

#include <math.h>

static double clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

/* A setting that reads well, and on which the last bits of a sum leave no mark. */
static double two_digits(double fraction) {
    double scale = 1;
    while (fraction * scale < 10)
        scale *= 10;
    return round(fraction * scale) / scale;
}

/* Adam moves every weight by about the rate, so the more inputs a unit has, the more it feels. */
static double usual_rate(const struct training *training) {
    const double norm = training->facts.mean_squared_norm;
    const double rate = training->settings.solver == SOLVER_ADAM
                            ? clamp(0.025 / sqrt(norm), 0.001, 0.003)
                            : clamp(10 / norm, 0.01, 0.1);
    return two_digits(rate);
}

static size_t usual_epochs(const struct training *training) {
    const double rows = (double)training->total_rows;
    /* With a weight for every rare word, the rows are learnt by heart in a few hundred steps. */
    if (training->model->encoder.slots > MAX(training->total_rows, MOST_EAGER_SLOTS))
        return (size_t)clamp(40000 / rows, 10, 100);
    /* The fewer units feed the scores, the less a step changes them. */
    const percep_model *model = training->model;
    const double steps = 12800 / (double)model->layers[model->depth - 2].outputs;
    const double batches = ceil(rows / (double)training->settings.batch);
    const double least = fmin(fmax(16000 / rows, steps / batches), 1000);
    return (size_t)fmax(clamp(1000000 / rows, 20, 100), least);
}

void mlp_choose(struct training *training) {
    enum { USUAL_BATCH = 200 };
    percep_options *settings = &training->settings;
    if (!settings->batch)
        settings->batch = USUAL_BATCH;
    if (settings->rate == 0)
        settings->rate = usual_rate(training);
    /* A unit normal prior on the weights, eased for small tables. The rows of one batch among many
     * say nothing of how many will come. */
    if (!options_given(settings, "l2") && !settings->more_epochs)
        settings->l2 = two_digits(fmin(1 / (double)training->total_rows, 0.001));
    if (!settings->epochs)
        settings->epochs = usual_epochs(training);
}

/* Uniform weights as in Glorot and Bengio (2010). */
static void randomise(percep_model *model, int activation, size_t index, struct random *random) {
    struct layer *layer = &model->layers[index];
    const size_t real_size = model_real_size(model);
    const size_t inputs = index ? layer[-1].outputs : model->encoder.columns;
    const bool hidden = index + 1 < model->depth;
    /* A logistic unit has a quarter of the slope of the others. */
    const double gain = hidden && activation == ACTIVATION_LOGISTIC ? 4 : 1;
    const double reach = gain * sqrt(6 / (double)(inputs + layer->slots + layer->outputs));
    for (size_t k = 0; k < layer->outputs; k++) {
        /* A ReLU that starts out off for most rows may never learn. */
        const double draw = random_unit(random);
        if (hidden)
            layer->bias[k] = reach * (activation == ACTIVATION_RELU ? draw : 2 * draw - 1);
        for (size_t j = 0; j < inputs; j++)
            real_set(layer->weights, real_size, layer_dense_at(layer, k, j),
                     reach * (2 * random_unit(random) - 1));
    }
    for (size_t slot = 0; slot < layer->slots; slot++)
        for (size_t k = 0; k < layer->outputs; k++)
            real_set(layer->weights, real_size, layer_sparse_at(layer, k, slot),
                     reach * (2 * random_unit(random) - 1));
}

percep_status mlp_initialise(struct training *training, percep_error *error) {
    struct random random = random_stream(training->settings.seed, RANDOM_START, 0);
    for (size_t i = 0; i < training->model->depth; i++)
        randomise(training->model, training->settings.activation, i, &random);
    return PERCEP_OK;
}
