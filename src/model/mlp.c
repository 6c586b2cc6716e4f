/* The multilayer perceptron: its shape, and its forward pass. */
#include "model/mlp.h"

#include "base/number.h"
#include "model/score.h"

#include <math.h>

enum { MOST_HIDDEN_UNITS = 65536 };

percep_status mlp_hidden_sizes(const percep_options *settings, size_t *sizes, size_t *count,
                               percep_error *error) {
    for (struct span rest = span_of(settings->hidden ? settings->hidden : ""); rest.size;) {
        struct span item = span_trim(span_take(&rest, ','));
        double size = 0;
        if (*count == MOST_HIDDEN_LAYERS || !number_parse(item.start, item.size, '.', &size) ||
            size < 1 || size > MOST_HIDDEN_UNITS || size != floor(size))
            return fail(
                error, PERCEP_BAD_USAGE,
                "--hidden takes up to %d layer sizes from 1 to %d, such as 128,64, not '%s'",
                MOST_HIDDEN_LAYERS, MOST_HIDDEN_UNITS, settings->hidden);
        sizes[(*count)++] = (size_t)size;
    }
    return PERCEP_OK;
}

double mlp_activate(int activation, double x) {
    if (activation == ACTIVATION_RELU)
        return x < 0 ? 0 : x;
    return activation == ACTIVATION_TANH ? tanh(x) : 1 / (1 + exp(-x));
}

/* Turns the scores of a hidden layer into the tile that the next layer takes. */
static bool pass_on(const percep_model *model, size_t layer, struct scored *scored,
                    struct tile *tile) {
    const size_t units = model->layers[layer].outputs, width = model->layers[layer + 1].width;
    const size_t real_size = model_real_size(model), bytes = tile->rows * width * real_size;
    if (bytes > scored->units_bytes) {
        free(scored->units);
        scored->units = allocate(bytes, 1);
        scored->units_bytes = scored->units ? bytes : 0;
    }
    for (size_t row = 0; scored->units && row < tile->rows; row++)
        for (size_t j = 0; j < width; j++)
            real_set(scored->units, real_size, row * width + j,
                     j < units
                         ? mlp_activate(model->settings.activation, scored->scores[row * units + j])
                         : 0);
    *tile = (struct tile){.rows = tile->rows, .width = width, .dense = scored->units};
    return scored->units;
}

percep_status mlp_forward(const percep_model *model, size_t rows, struct scored *scored,
                          percep_error *error) {
    struct tile input = {.rows = rows};
    for (size_t i = 1; i < model->depth; i++) {
        TRY(need_memory(pass_on(model, i - 1, scored, &input) &&
                            scored_reserve(scored, rows * model->layers[i].outputs),
                        error));
        model->encoder.simd->score_tile(&model->layers[i], &input, scored->scores);
    }
    return PERCEP_OK;
}

static percep_status prepare(percep_model *model, percep_error *error) {
    const struct mlp_penalty *penalty = mlp_penalty_of(model);
    if (!penalty || (model->arrays[0].size == sizeof *penalty && penalty->most >= 0 &&
                     penalty->constant_loss > 0 && penalty->present >= 0))
        return PERCEP_OK;
    return fail(error, PERCEP_BAD_MODEL, "the model is damaged in its penalty");
}

const struct model_kind mlp_kind = {.name = "mlp",
                                    .title = "multilayer perceptron",
                                    .option = "hidden",
                                    .own_options = OPTION_MLP,
                                    .probabilities = true,
                                    .hidden_sizes = mlp_hidden_sizes,
                                    .forward = mlp_forward,
                                    .arrays = {{"penalty", "F64"}},
                                    .prepare = prepare};

static bool wants_plain(const percep_options *settings) {
    return strcmp(settings->rule, "delta") == 0;
}

/* The same network, learned as the textbooks do. */
const struct model_kind plain_mlp_kind = {.name = "plain_mlp",
                                          .title = "multilayer perceptron",
                                          .option = "hidden",
                                          .wanted = wants_plain,
                                          .own_options = OPTION_MLP | OPTION_LINEAR,
                                          .hidden_sizes = mlp_hidden_sizes,
                                          .forward = mlp_forward};
