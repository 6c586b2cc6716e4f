#include "learn/mlp_start.h"

#include "base/random.h"
#include "learn/backprop.h"
#include "model/mlp.h"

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

/* With a weight for every rare word, the rows are learnt by heart in a few hundred steps. */
static bool mostly_rare_features(const struct training *training) {
    return training->model->encoder.slots > MAX(training->total_rows, MOST_EAGER_SLOTS);
}

/* The rows of one batch among many say nothing of how many will come, or of their noise. */
static bool chooses_penalty(const struct training *training) {
    return !options_given(&training->settings, "l2") && !training->settings.more_epochs;
}

bool mlp_adapts_penalty(const struct training *training) {
    return chooses_penalty(training) && !training->model->progress.epochs &&
           !mostly_rare_features(training);
}

/* Adam moves every weight by about the rate, so the more inputs a unit has, the more it feels. An
 * average takes out the noise of long steps. */
static double usual_rate(const struct training *training) {
    const percep_options *settings = &training->settings;
    const double norm = training->facts.mean_squared_norm;
    if (settings->solver == SOLVER_SGD)
        return two_digits(clamp(10 / norm, 0.01, 0.1));
    if (settings->keep != KEEP_AVERAGE)
        return two_digits(clamp(0.025 / sqrt(norm), 0.001, 0.003));
    return two_digits(clamp(2 / norm, 0.001, 0.025));
}

static size_t usual_epochs(const struct training *training) {
    const double rows = (double)training->total_rows;
    if (mostly_rare_features(training))
        return (size_t)clamp(40000 / rows, 10, 100);
    /* The fewer units feed the scores, or the lower the rate, the less a step changes them. */
    const percep_model *model = training->model;
    const double units = (double)model->layers[model->depth - 2].outputs;
    const double slowness = training->settings.solver == SOLVER_SGD
                                ? 2.5
                                : clamp(0.01 / training->settings.rate, 1, 2.5);
    const double batches = ceil(rows / (double)training->settings.batch);
    const double steps = fmax(6400 / units, 400);
    return (size_t)fmax(clamp(40 * slowness * fmin(10000 / rows, 1), 20, 100),
                        fmin(steps * slowness / batches, 1000));
}

void mlp_choose(struct training *training) {
    percep_options *settings = &training->settings;
    /* Without a penalty that keeps up, long steps only learn the noise sooner. */
    if (!options_given(settings, "keep"))
        settings->keep = mlp_adapts_penalty(training) ? KEEP_AVERAGE : KEEP_LAST;
    if (!settings->batch)
        settings->batch = settings->keep == KEEP_AVERAGE
                              ? (size_t)clamp((double)training->total_rows / 16, 64, 200)
                              : 200;
    if (settings->rate == 0)
        settings->rate = usual_rate(training);
    /* A unit normal prior on the weights, eased for small tables. */
    if (chooses_penalty(training) && !mlp_adapts_penalty(training) &&
        !mlp_penalty_of(training->model))
        settings->l2 = two_digits(fmin(1 / (double)training->total_rows, 0.001));
    if (!settings->epochs)
        settings->epochs = usual_epochs(training);
}

/* Noise can be learnt in more ways the more inputs and layers there are. A handful of rows is a
 * truth table rather than a sample, and is meant to be learnt by heart. */
double mlp_most_penalty(const struct training *training) {
    const double rows = (double)training->total_rows, sample = fmin(rows / 64, 1);
    const double hidden_layers = (double)training->model->depth - 1;
    /* Logistic units have a quarter of the slope, so they need much larger weights. */
    const double slope = training->settings.activation == ACTIVATION_LOGISTIC ? 0.25 : 1;
    return 2 * slope * slope * hidden_layers * sqrt(training->facts.mean_squared_norm) / rows *
           (sample * sample) * (sample * sample);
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
