#include "learn/dual.h"

#include "model/kernel.h"

/* Each array has a run of rows for each score. */
struct dual {
    const struct landmarks *landmarks;
    const percep_options *settings;
    percep_model *model;
    size_t rows, outputs;
    double *alphas, *scores;
};

static void update(const struct dual *dual, size_t row, size_t output, double step) {
    const struct units *gram = &dual->landmarks->similarities;
    const size_t size = model_real_size(dual->model);
    double *scores = dual->scores + output * dual->rows;
    dual->alphas[output * dual->rows + row] += step;
    dual->model->layers->bias[output] += dual->settings->no_bias ? 0 : step;
    for (size_t i = 0; i < dual->rows; i++)
        scores[i] += step * real_get(gram->values, size, row * gram->width + i);
}

static size_t predict(const struct dual *dual, size_t row) {
    const double *bias = dual->model->layers->bias, *scores = dual->scores + row;
    if (dual->outputs == 1)
        return scores[0] + bias[0] >= 0 ? dual->model->positive : !dual->model->positive;
    size_t best = 0;
    for (size_t k = 1; k < dual->outputs; k++)
        best = scores[k * dual->rows] + bias[k] > scores[best * dual->rows] + bias[best] ? k : best;
    return best;
}

static percep_status run_epochs(const struct dual *dual, percep_error *error) {
    struct progress *progress = &dual->model->progress;
    const percep_options *settings = dual->settings;
    const double rate = options_given(settings, "rate") && settings->rate > 0 ? settings->rate : 1;
    progress->stop = STOP_MAX_EPOCHS;
    for (progress->epochs = 0;
         progress->epochs < MAX(settings->epochs, 1) && progress->stop != STOP_CONVERGED;
         progress->epochs++) {
        TRY(report_progress(&settings->listener, "training",
                            (double)progress->epochs / (double)settings->epochs, error));
        progress->stop = STOP_CONVERGED;
        for (size_t row = 0; row < dual->rows; row++) {
            const size_t class = (size_t)dual->landmarks->classes[row], answer = predict(dual, row);
            const double step = rate * dual->landmarks->weights[row];
            if (answer == class)
                continue;
            progress->stop = STOP_MAX_EPOCHS;
            if (dual->outputs > 1) {
                update(dual, row, class, step);
                update(dual, row, answer, -step);
            } else
                update(dual, row, 0, class == dual->model->positive ? step : -step);
        }
    }
    return PERCEP_OK;
}

static percep_status keep_support(const struct dual *dual, char *points, percep_error *error) {
    const size_t size = model_real_size(dual->model), rows = dual->rows;
    struct kernel kernel = dual->landmarks->kernel;
    const size_t bytes = kernel.features * size;
    kernel.count = 0;
    for (size_t row = 0; row < rows; row++) {
        bool supports = !kernel.count && row + 1 == rows;
        for (size_t k = 0; k < dual->outputs; k++) {
            dual->alphas[k * rows + kernel.count] = dual->alphas[k * rows + row];
            supports |= dual->alphas[k * rows + row] != 0;
        }
        memcpy(points + kernel.count * bytes, (char *)dual->landmarks->points + row * bytes, bytes);
        kernel.count += supports;
    }
    const percep_status status = kernel_place(&kernel, points, size)
                                     ? kernel_attach(dual->model, &kernel, error)
                                     : fail_memory(error);
    free(kernel.landmarks);
    for (size_t i = 0; status == PERCEP_OK && i < dual->outputs * kernel.count; i++)
        real_set(kernel_weights(dual->model), size,
                 i / kernel.count * kernel_stride(kernel.count) + i % kernel.count,
                 dual->alphas[i / kernel.count * rows + i % kernel.count]);
    return status;
}

percep_status learn_dual(const struct landmarks *landmarks, const percep_options *settings,
                         percep_model *model, percep_error *error) {
    struct dual dual = {landmarks, settings, model, landmarks->similarities.rows,
                        .outputs = percep_model_scores(model)};
    char *points = allocate(dual.rows * landmarks->kernel.features, model_real_size(model));
    percep_status status = points && NEW(dual.alphas, dual.rows * dual.outputs) &&
                                   NEW(dual.scores, dual.rows * dual.outputs)
                               ? run_epochs(&dual, error)
                               : fail_memory(error);
    if (status == PERCEP_OK)
        status = keep_support(&dual, points, error);
    free(points);
    free(dual.alphas);
    free(dual.scores);
    return status;
}
