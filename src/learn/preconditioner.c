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
static void choose_next_row(struct preconditioner *self) {
    const size_t rows = self->training->total_rows, taken = ++self->rows_taken;
    const size_t first = taken * rows / self->sampled_rows;
    const size_t end = (taken + 1) * rows / self->sampled_rows;
    self->next_row = first + random_scramble(taken) % (end - first);
}

void preconditioner_sample(struct preconditioner *self, const struct labelled_batch *labelled,
                           const struct units *errors) {
    const size_t real_size = self->training->objective.simd->real_size, first = self->rows_met;
    self->rows_met += errors->rows;
    for (; self->sampled_rows && self->next_row < self->rows_met; choose_next_row(self)) {
        const size_t row = self->next_row - first;
        const double weight = labelled->weights ? labelled->weights[row] : 1;
        double sum = 0;
        for (size_t k = 0; weight > 0 && k < self->outputs; k++) {
            /* p (1 - p), as an error is the weight times one of the two. */
            const double error = fabs(real_get(errors->values, real_size, row * errors->width + k));
            const double curvature = fmax(error * (1 - error / weight), 0);
            self->memory[k] += curvature;
            sum += curvature;
        }
        gram_add(&self->gram, labelled->tile, row, sum / (double)self->outputs);
    }
}

/* Writes the online pass's estimate of each weight's curvature to `room`. */
static void estimate_diagonal(const struct preconditioner *self, double loss_scale) {
    const struct online_memory *online = self->online->memory;
    const size_t size = self->outputs * (self->features + 1);
    const double scale =
        online->weight > 0 ? loss_scale * (double)self->training->total_rows / online->weight : 0;
    memset(self->room, 0, size * sizeof *self->room);
    flat_add_layer(self->room, self->online->squares, &self->training->model->encoder);
    for (size_t i = 0; i < size; i++)
        self->room[i] *= scale;
}

/* A sample can miss a rare feature's rows, and then its step would be far too long. */
static void cover_rare_features(const struct preconditioner *self, double *matrix) {
    const size_t features = self->features;
    double *estimates = self->room, sampled = 0, estimated = 0;
    for (size_t j = 0; j < features; j++) {
        for (size_t k = 1; k < self->outputs; k++)
            estimates[j] += estimates[k * features + j];
        sampled += matrix[triangle_at(j, j)];
        estimated += estimates[j];
    }
    for (size_t j = 0; estimated > 0 && j < features; j++)
        matrix[triangle_at(j, j)] =
            fmax(matrix[triangle_at(j, j)], estimates[j] * sampled / estimated / 3);
}

void preconditioner_factor(struct preconditioner *self, double loss_scale, double l2) {
    if (!self->sampled_rows)
        return;
    const size_t size = self->features + 1, rows = self->training->total_rows;
    double *scales = self->memory, *matrix = scales + self->outputs, mean = 0;
    gram_finish(&self->gram, matrix);
    gram_free(&self->gram);
    communicator_sum(&self->training->settings.communicator, self->memory,
                     preconditioner_memory_size(self));
    for (size_t k = 0; k < self->outputs; k++)
        mean += scales[k] / (double)self->outputs;
    for (size_t k = 0; k < self->outputs; k++)
        scales[k] = mean > 0 ? 0.9 * scales[k] / mean + 0.1 : 1;
    for (size_t i = 0; i < triangle_at(size, 0); i++)
        matrix[i] *= loss_scale * (double)rows / (double)self->sampled_rows;
    if (self->sampled_rows < rows) {
        estimate_diagonal(self, loss_scale);
        cover_rare_features(self, matrix);
    }
    if (!self->training->objective.bias)
        memset(matrix + triangle_at(size - 1, 0), 0, size * sizeof *matrix);
    /* The share added is more than rounding can have taken away. */
    for (size_t j = 0; j < size; j++)
        matrix[triangle_at(j, j)] =
            matrix[triangle_at(j, j)] * (1 + 2e-5) + (j < size - 1 ? l2 : 0) + LEAST_CURVATURE;
    (void)cholesky_factor(matrix, size, 1e-5);
}

void preconditioner_ready(const struct preconditioner *self, double loss_scale, double l2) {
    if (self->sampled_rows)
        return;
    estimate_diagonal(self, loss_scale);
    /* A feature that met one small error there may meet a large one here. */
    const double least = self->training->settings.scale == SCALE_NONE ? 1e-3 : 0.1;
    for (size_t i = 0; i < self->outputs * (self->features + 1); i++)
        self->room[i] = 1 / (self->room[i] + fmax(l2, least));
}

static void centre_group(double *values, size_t count, size_t step) {
    double mean = 0;
    for (size_t k = 0; k < count; k++)
        mean += values[k * step];
    mean /= (double)count;
    for (size_t k = 0; k < count; k++)
        values[k * step] -= mean;
}

void preconditioner_centre(const struct preconditioner *self, double *vector) {
    if (!self->training->objective.joint)
        return;
    for (size_t j = 0; self->training->settings.l1 == 0 && j < self->features; j++)
        centre_group(vector + j, self->outputs, self->features);
    centre_group(vector + self->outputs * self->features, self->outputs, 1);
}

void precondition(void *context, double *vector) {
    const struct preconditioner *self = context;
    const size_t outputs = self->outputs, features = self->features, size = features + 1;
    double *bias = vector + outputs * features;
    for (size_t i = 0; !self->sampled_rows && i < outputs * size; i++)
        vector[i] *= self->room[i];
    if (self->sampled_rows) {
        for (size_t k = 0; k < outputs; k++) {
            memcpy(self->room + k * size, vector + k * features, features * sizeof *vector);
            self->room[k * size + features] = bias[k];
        }
        cholesky_solve(self->memory + outputs, size, self->room, outputs);
        for (size_t k = 0; k < outputs; k++) {
            for (size_t j = 0; j < features; j++)
                vector[k * features + j] = self->room[k * size + j] / self->memory[k];
            bias[k] = self->room[k * size + features] / self->memory[k];
        }
    }
    preconditioner_centre(self, vector);
}

void preconditioner_close(struct preconditioner *preconditioner) {
    gram_free(&preconditioner->gram);
    free(preconditioner->room);
}
