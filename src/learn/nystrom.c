#include "learn/nystrom.h"

#include "learn/curvature.h"
#include "learn/logistic.h"
#include "learn/solver.h"
#include "model/kernel.h"
#include "model/score.h"
#include "parallel/pipeline.h"
#include "simd/blas.h"

enum { PIECE_ROWS = 256, BAND = 128 };

struct job {
    const struct landmarks *landmarks;
    const struct simd *simd;
    size_t count;
    double *factor;        /* L, and then its inverse */
    char *inverse, *rooms; /* the first is square, and in the working precision */
    const char **classes;
    percep_data *data;
    percep_model *unit;
    double *weights, *probabilities, *class_totals, loss;
};

/* The ridge keeps landmarks that are all but the same from making the inverse huge. */
static percep_status invert_gram(struct job *job, percep_error *error) {
    const size_t count = job->count, size = job->simd->real_size;
    const double ridge = 1e-3;
    const struct units gram = landmarks_gram(job->landmarks, job->simd);
    const bool enough = gram.values && NEW(job->factor, triangle_at(count + 1, 0)) &&
                        (job->inverse = allocate(gram.width * gram.width, size));
    for (size_t i = 0; enough && i < count; i++)
        for (size_t j = 0; j <= i; j++)
            job->factor[triangle_at(i, j)] =
                real_get(gram.values, size, i * gram.width + j) * (i == j ? 1 + ridge : 1);
    free(gram.values);
    TRY(need_memory(enough, error));
    (void)cholesky_factor(job->factor, count, ridge);
    cholesky_invert_factor(job->factor, count, job->factor + triangle_at(count, 0));
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j <= i; j++) {
            const double value = job->factor[triangle_at(i, j)];
            real_set(job->inverse, size, i * gram.width + j, fabs(value) < 1e-12 ? 0 : value);
        }
    return PERCEP_OK;
}

/* A band of features at a time, to pass over the zeros of the triangle. */
static percep_status whiten_piece(void *context, size_t worker, size_t piece, percep_error *error) {
    const struct job *job = context;
    const struct units *all = &job->landmarks->similarities;
    const size_t size = job->simd->real_size, width = all->width,
                 rows = MIN(PIECE_ROWS, all->rows - piece * PIECE_ROWS);
    char *values = (char *)all->values + piece * PIECE_ROWS * width * size,
         *room = job->rooms + worker * PIECE_ROWS * width * size;
    memcpy(room, values, rows * width * size);
    for (size_t first = 0; first < width; first += BAND) {
        const size_t end = MIN(first + BAND, width);
        blas_multiply(&(struct product){{values + first * size, width, false},
                                        {room, width, false},
                                        {job->inverse + first * width * size, width, true},
                                        rows,
                                        end - first,
                                        end,
                                        false},
                      size);
    }
    return PERCEP_OK;
}

static percep_status whiten(struct job *job, const percep_options *options, percep_error *error) {
    const struct units *all = &job->landmarks->similarities;
    struct pipeline pipeline = {.context = job,
                                .workers =
                                    pipeline_workers(options->threads, all->rows * all->width * 32),
                                .pieces = divide_up(all->rows, PIECE_ROWS),
                                .work = whiten_piece};
    job->rooms = allocate(pipeline.workers * PIECE_ROWS * all->width, job->simd->real_size);
    TRY(need_memory(job->rooms, error));
    TRY(blas_open(&pipeline.workers, &options->listener, error));
    const percep_status status = pipeline_run(&pipeline, error);
    blas_close();
    return status;
}

static percep_status make_data(struct job *job, const percep_model *model,
                               const percep_options *options, percep_error *error) {
    const struct units *all = &job->landmarks->similarities;
    const percep_matrix matrix = {all->rows, all->width,
                                  job->simd->real_size == sizeof(float) ? PERCEP_FLOAT32
                                                                        : PERCEP_FLOAT64,
                                  .values = all->values};
    TRY(need_memory(NEW(job->classes, percep_model_classes(model)), error));
    for (size_t k = 0; k < percep_model_classes(model); k++)
        job->classes[k] = percep_model_class(model, k);
    TRY(percep_data_from_matrix(&matrix, options, &job->data, error));
    TRY(percep_data_set_labels(job->data, job->landmarks->classes, job->classes,
                               percep_model_classes(model), error));
    for (size_t i = 0; i < all->rows; i++)
        if (job->landmarks->weights[i] != 1)
            return percep_data_set_weights(job->data, job->landmarks->weights, error);
    return PERCEP_OK;
}

static percep_status fold_weights(struct job *job, percep_model *model, percep_error *error) {
    const size_t outputs = percep_model_scores(model), width = job->landmarks->similarities.width;
    TRY(need_memory(NEW(job->weights, (outputs + 1) * width), error));
    TRY(percep_model_weights(job->unit, job->weights, model->layers->bias, error));
    TRY(kernel_attach(model, &job->landmarks->kernel, error));
    double *alphas = job->weights + outputs * width;
    for (size_t k = 0; k < outputs; k++) {
        memset(alphas, 0, width * sizeof *alphas);
        for (size_t i = 0; i < job->count; i++)
            simd_choose(true)->add_scaled(alphas, job->weights[k * width + i],
                                          job->factor + triangle_at(i, 0), i + 1);
        for (size_t j = 0; j < job->count; j++)
            real_set(kernel_weights(model), job->simd->real_size, k * width + j, alphas[j]);
    }
    model->decision = job->unit->decision;
    model->progress.stop = job->unit->progress.stop;
    model->progress.epochs = job->unit->progress.epochs;
    return options_copy_named(&model->settings, &job->unit->settings, "epochs|l2|rate", error);
}

static percep_status add_losses(void *context, size_t worker, const struct rows *rows,
                                const struct scored *scored, percep_error *error) {
    struct job *job = context;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = rows->index[i], class = (size_t)job->landmarks->classes[row];
        model_probabilities(job->unit, scored->scores + i * percep_model_scores(job->unit),
                            job->probabilities);
        job->loss -= job->landmarks->weights[row] * log(fmax(job->probabilities[class], 1e-15));
        job->class_totals[class] += job->landmarks->weights[row];
    }
    return PERCEP_OK;
}

/* The unit's loss on its training rows, over that of a model without inputs. */
static percep_status share_unexplained(struct job *job, const percep_options *options,
                                       double *share, percep_error *error) {
    const size_t classes = percep_model_classes(job->unit);
    TRY(need_memory(NEW(job->probabilities, 2 * classes), error));
    job->class_totals = job->probabilities + classes;
    TRY(scoring_run(&(struct scoring){job->unit, view_of(job->data), options, "training",
                                      .context = job, .commit = add_losses},
                    error));
    double total = 0, constant = 0;
    for (size_t k = 0; k < classes; k++)
        total += job->class_totals[k];
    for (size_t k = 0; k < classes; k++)
        constant +=
            job->class_totals[k] > 0 ? job->class_totals[k] * log(total / job->class_totals[k]) : 0;
    *share = fmin(fmax(job->loss / constant, 0.05), 1);
    return PERCEP_OK;
}

static percep_status fit_unit(struct job *job, percep_options *options, double variance,
                              percep_error *error) {
    percep_model *start = job->unit;
    percep_status status =
        variance > 0
            ? options_put(
                  options, "l2",
                  number_format_rounded(solver_own_l2((double)job->data->rows) / variance, 2).text,
                  error)
            : PERCEP_OK;
    job->unit = nullptr;
    if (status == PERCEP_OK)
        status =
            learn_model(&(struct learning){view_of(job->data), options, start, .derived = true},
                        &job->unit, error);
    percep_model_free(start);
    return status;
}

/* Noisy labels need a strong penalty and clean ones a weak one. A first fit, with a middling
 * variance for the weights' prior, shows which these are. */
static percep_status learn_unit(struct job *job, percep_options *options, percep_error *error) {
    const double middling = 10;
    if (options_given(options, "l2") || options->l1 > 0 || options_given(options, "margin") ||
        !logistic_tunes_itself(options))
        return fit_unit(job, options, 0, error);
    TRY(fit_unit(job, options, middling, error));
    if (job->unit->decision.slope == 0 || options->epochs)
        return PERCEP_OK;
    double share = 1;
    TRY(share_unexplained(job, options, &share, error));
    const double variance = 3 * pow(share, -1.3);
    return fabs(log(variance / middling)) > 0.4 ? fit_unit(job, options, variance, error)
                                                : PERCEP_OK;
}

static percep_status learn(struct job *job, percep_options *options, percep_model *model,
                           percep_error *error) {
    TRY(invert_gram(job, error));
    TRY(whiten(job, options, error));
    TRY(make_data(job, model, options, error));
    if (percep_model_classes(model) == 2)
        TRY(options_put(options, "positive", percep_model_class(model, model->positive), error));
    TRY(learn_unit(job, options, error));
    return fold_weights(job, model, error);
}

percep_status learn_nystrom(const struct landmarks *landmarks, percep_options *options,
                            percep_model *model, percep_error *error) {
    struct job job = {landmarks, model->encoder.simd, .count = landmarks->kernel.count};
    const percep_status status = learn(&job, options, model, error);
    free(job.factor);
    free(job.inverse);
    free(job.rooms);
    free((void *)job.classes);
    free(job.weights);
    free(job.probabilities);
    percep_data_free(job.data);
    percep_model_free(job.unit);
    return status;
}
