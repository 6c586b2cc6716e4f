#include "learn/preconditioner.h"

#include "base/random.h"
#include "parallel/communicator.h"

#include <math.h>

/* The curvature of a weight that has no rows and no penalty. */
static const double LEAST_CURVATURE = 1e-6;

void flat_add_layer(double *flat, const struct layer *layer, const struct encoder *encoder) {
    const size_t real_size = encoder->simd->real_size;
    for (size_t k = 0; k < layer->outputs; k++) {
        for (size_t j = 0; j < encoder->columns; j++)
            *flat++ += real_get(layer->weights, real_size, layer_dense_at(layer, k, j));
        for (size_t j = 0; j < layer->slots; j++)
            *flat++ += real_get(layer->weights, real_size, layer_sparse_at(layer, k, j));
    }
    for (size_t k = 0; k < layer->outputs; k++)
        flat[k] += layer->bias[k];
}

void flat_to_layer(const double *flat, const struct layer *layer, const struct encoder *encoder) {
    const size_t real_size = encoder->simd->real_size;
    for (size_t k = 0; k < layer->outputs; k++) {
        for (size_t j = 0; j < encoder->columns; j++)
            real_set(layer->weights, real_size, layer_dense_at(layer, k, j), *flat++);
        for (size_t j = 0; j < layer->slots; j++)
            real_set(layer->weights, real_size, layer_sparse_at(layer, k, j), *flat++);
    }
    memcpy(layer->bias, flat, layer->outputs * sizeof *flat);
}

void preconditioner_plan(struct preconditioner *preconditioner, const struct online *online,
                         const struct training *training, double row_work) {
    enum { MOST_FEATURES = 1100, NEGLIGIBLE_WORK = 1 << 24, MOST_PASSES = 32 };
    const struct encoder *encoder = &training->model->encoder;
    *preconditioner = (struct preconditioner){training, online, training->objective.outputs,
                                              .features = encoder->columns + encoder->slots};
    const double size = (double)preconditioner->features + 1, rows = (double)training->total_rows;
    const double pass = row_work * rows, gram_row = size * size / 4 + 64;
    /* It takes several rows for each feature to be of use, and many more add little. */
    const double affordable =
        fmin(fmax(pass / 2, NEGLIGIBLE_WORK / 8.0) / gram_row, 64 * size + 2048);
    const double sample = fmin(rows, fmax(6 * size, affordable));
    const double work = (sample + size) * gram_row;
    /* An L1 penalty holds most weights at 0, and the inverse for the rest is not part of the whole.
     */
    if (size <= MOST_FEATURES && work <= fmax(MOST_PASSES * pass, NEGLIGIBLE_WORK) &&
        training->settings.l1 == 0)
        preconditioner->sampled_rows = (size_t)sample;
}

size_t preconditioner_memory_size(const struct preconditioner *preconditioner) {
    return preconditioner->sampled_rows
               ? preconditioner->outputs + triangle_at(preconditioner->features + 1, 0)
               : 0;
}

bool preconditioner_open(struct preconditioner *preconditioner, bool sampling) {
    const struct encoder *encoder = &preconditioner->training->model->encoder;
    return NEW(preconditioner->room, preconditioner->outputs * (preconditioner->features + 1)) &&
           (!sampling || !preconditioner->sampled_rows ||
            gram_open(&preconditioner->gram, encoder, encoder->simd));
}

/* One row at random from each stretch, as rows may come in a cycle. */
static void choose_next_row(struct preconditioner *preconditioner) {
    const size_t rows = preconditioner->training->total_rows, taken = ++preconditioner->rows_taken;
    const size_t first = taken * rows / preconditioner->sampled_rows;
    const size_t end = (taken + 1) * rows / preconditioner->sampled_rows;
    preconditioner->next_row = first + random_scramble(taken) % (end - first);
}

void preconditioner_sample(struct preconditioner *preconditioner,
                           const struct labelled_batch *labelled, const struct units *errors) {
    const size_t real_size = preconditioner->training->objective.simd->real_size,
                 first = preconditioner->rows_met;
    preconditioner->rows_met += errors->rows;
    for (; preconditioner->sampled_rows && preconditioner->next_row < preconditioner->rows_met;
         choose_next_row(preconditioner)) {
        const size_t row = preconditioner->next_row - first;
        const double weight = labelled->weights ? labelled->weights[row] : 1;
        double sum = 0;
        for (size_t k = 0; weight > 0 && k < preconditioner->outputs; k++) {
            /* p (1 - p), as an error is the weight times one of the two. */
            const double error = fabs(real_get(errors->values, real_size, row * errors->width + k));
            const double curvature = fmax(error * (1 - error / weight), 0);
            preconditioner->memory[k] += curvature;
            sum += curvature;
        }
        gram_add(&preconditioner->gram, labelled->tile, row, sum / (double)preconditioner->outputs);
    }
}

/* Writes the online pass's estimate of each weight's curvature to `room`. */
static void estimate_diagonal(const struct preconditioner *preconditioner, double loss_scale) {
    const struct online_memory *online = preconditioner->online->memory;
    const size_t size = preconditioner->outputs * (preconditioner->features + 1);
    const double scale =
        online->weight > 0
            ? loss_scale * (double)preconditioner->training->total_rows / online->weight
            : 0;
    memset(preconditioner->room, 0, size * sizeof *preconditioner->room);
    flat_add_layer(preconditioner->room, preconditioner->online->squares,
                   &preconditioner->training->model->encoder);
    for (size_t i = 0; i < size; i++)
        preconditioner->room[i] *= scale;
}

/* A sample can miss a rare feature's rows, and then its step would be far too long. */
static void cover_rare_features(const struct preconditioner *preconditioner, double *matrix) {
    const size_t features = preconditioner->features;
    double *estimates = preconditioner->room, sampled = 0, estimated = 0;
    for (size_t j = 0; j < features; j++) {
        for (size_t k = 1; k < preconditioner->outputs; k++)
            estimates[j] += estimates[k * features + j];
        sampled += matrix[triangle_at(j, j)];
        estimated += estimates[j];
    }
    for (size_t j = 0; estimated > 0 && j < features; j++)
        matrix[triangle_at(j, j)] =
            fmax(matrix[triangle_at(j, j)], estimates[j] * sampled / estimated / 3);
}

void preconditioner_factor(struct preconditioner *preconditioner, double loss_scale, double l2) {
    if (!preconditioner->sampled_rows)
        return;
    const size_t size = preconditioner->features + 1, rows = preconditioner->training->total_rows;
    double *scales = preconditioner->memory, *matrix = scales + preconditioner->outputs, mean = 0;
    gram_finish(&preconditioner->gram, matrix);
    gram_free(&preconditioner->gram);
    communicator_sum(&preconditioner->training->settings.communicator, preconditioner->memory,
                     preconditioner_memory_size(preconditioner));
    for (size_t k = 0; k < preconditioner->outputs; k++)
        mean += scales[k] / (double)preconditioner->outputs;
    for (size_t k = 0; k < preconditioner->outputs; k++)
        scales[k] = mean > 0 ? 0.9 * scales[k] / mean + 0.1 : 1;
    for (size_t i = 0; i < triangle_at(size, 0); i++)
        matrix[i] *= loss_scale * (double)rows / (double)preconditioner->sampled_rows;
    if (preconditioner->sampled_rows < rows) {
        estimate_diagonal(preconditioner, loss_scale);
        cover_rare_features(preconditioner, matrix);
    }
    if (!preconditioner->training->objective.bias)
        memset(matrix + triangle_at(size - 1, 0), 0, size * sizeof *matrix);
    /* The share added is more than rounding can have taken away. */
    for (size_t j = 0; j < size; j++)
        matrix[triangle_at(j, j)] =
            matrix[triangle_at(j, j)] * (1 + 2e-5) + (j < size - 1 ? l2 : 0) + LEAST_CURVATURE;
    (void)cholesky_factor(matrix, size, 1e-5);
}

void preconditioner_ready(const struct preconditioner *preconditioner, double loss_scale,
                          double l2) {
    if (preconditioner->sampled_rows)
        return;
    estimate_diagonal(preconditioner, loss_scale);
    /* A feature that met one small error there may meet a large one here. */
    const double least = preconditioner->training->settings.scale == SCALE_NONE ? 1e-3 : 0.1;
    for (size_t i = 0; i < preconditioner->outputs * (preconditioner->features + 1); i++)
        preconditioner->room[i] = 1 / (preconditioner->room[i] + fmax(l2, least));
}

static void centre_group(double *values, size_t count, size_t step) {
    double mean = 0;
    for (size_t k = 0; k < count; k++)
        mean += values[k * step];
    mean /= (double)count;
    for (size_t k = 0; k < count; k++)
        values[k * step] -= mean;
}

void preconditioner_centre(const struct preconditioner *preconditioner, double *vector) {
    if (!preconditioner->training->objective.joint)
        return;
    for (size_t j = 0; preconditioner->training->settings.l1 == 0 && j < preconditioner->features;
         j++)
        centre_group(vector + j, preconditioner->outputs, preconditioner->features);
    centre_group(vector + preconditioner->outputs * preconditioner->features,
                 preconditioner->outputs, 1);
}

void precondition(void *context, double *vector) {
    const struct preconditioner *preconditioner = context;
    const size_t outputs = preconditioner->outputs, features = preconditioner->features,
                 size = features + 1;
    double *bias = vector + outputs * features;
    for (size_t i = 0; !preconditioner->sampled_rows && i < outputs * size; i++)
        vector[i] *= preconditioner->room[i];
    if (preconditioner->sampled_rows) {
        for (size_t k = 0; k < outputs; k++) {
            memcpy(preconditioner->room + k * size, vector + k * features,
                   features * sizeof *vector);
            preconditioner->room[k * size + features] = bias[k];
        }
        cholesky_solve(preconditioner->memory + outputs, size, preconditioner->room, outputs);
        for (size_t k = 0; k < outputs; k++) {
            for (size_t j = 0; j < features; j++)
                vector[k * features + j] =
                    preconditioner->room[k * size + j] / preconditioner->memory[k];
            bias[k] = preconditioner->room[k * size + features] / preconditioner->memory[k];
        }
    }
    preconditioner_centre(preconditioner, vector);
}

void preconditioner_close(struct preconditioner *preconditioner) {
    gram_free(&preconditioner->gram);
    free(preconditioner->room);
}
