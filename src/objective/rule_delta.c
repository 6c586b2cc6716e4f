/* Widrow and Hoff's (1960) delta rule, w += rate * (t - s) * x, which descends the squared error
 * (t - s)^2 / 2. With hidden layers it is back-propagation; see learn/plain_mlp.c. */
#include "objective/rule.h"

static double step(const struct update_input *row) {
    return row->rate * (1 - row->margin); /* t * (1 - t * s) is t - s. */
}

static double target_of(const struct objective *objective, size_t class, size_t output) {
    return class == (objective->outputs == 1 ? objective->positive : output) ? 1 : -1;
}

static double value(const struct objective *objective, const double *scores, size_t class) {
    double sum = 0;
    for (size_t k = 0; k < objective->outputs; k++) {
        const double miss = target_of(objective, class, k) - scores[k];
        sum += miss * miss;
    }
    return sum / 2;
}

static size_t updates(struct objective *objective, const struct labelled_batch *batch, size_t row,
                      double *scores, struct update *out) {
    const size_t class = (size_t)batch->classes[row];
    const double weight = batch->weights ? batch->weights[row] : 1;
    size_t count = 0;
    objective->total += value(objective, scores, class);
    for (size_t k = 0; k < objective->outputs; k++) {
        const double target = target_of(objective, class, k);
        const struct update_input input = {.margin = target * scores[k], .rate = objective->rate};
        out[count] = (struct update){k, target * step(&input) * weight};
        count += out[count].step != 0;
    }
    return count;
}

static const struct loss squared_loss = {.value = value, .updates = updates};

/* The weights diverge once the rate times a batch's squared norms passes 2. One row at a time, it
 * takes a much lower rate for the last rows not to outweigh the rest. */
static double usual_rate(double mean_squared_norm, size_t batch_rows) {
    return 1 / ((mean_squared_norm + 1) * (double)MAX(batch_rows, 50));
}

static percep_status configure(percep_options *settings, percep_error *error) {
    settings->multiclass = MULTICLASS_OVR;
    if (!options_given(settings, "rate"))
        settings->rate = 0;
    if (!settings->hidden)
        return PERCEP_OK;
    if (settings->keep != KEEP_LAST && settings->keep != KEEP_BEST)
        return fail(error, PERCEP_BAD_USAGE, "with --hidden, --keep takes last or best");
    if (settings->l1 > 0 || settings->l2 > 0 ||
        (options_given(settings, "solver") && settings->solver != SOLVER_SGD) ||
        (options_given(settings, "momentum") && settings->momentum > 0))
        return fail(error, PERCEP_BAD_USAGE,
                    "--rule delta takes plain steps, so with --hidden it has no --l1, --l2, "
                    "--momentum or --solver adam");
    settings->solver = SOLVER_SGD;
    settings->momentum = 0;
    if (!options_given(settings, "activation"))
        settings->activation = ACTIVATION_LOGISTIC;
    return PERCEP_OK;
}

const struct rule delta_rule = {.name = "delta",
                                .loss = &squared_loss,
                                .step = step,
                                .usual_rate = usual_rate,
                                .configure = configure,
                                .source = "    (void)mistaken;\n    return @_RATE * (1 - lead);\n"};
