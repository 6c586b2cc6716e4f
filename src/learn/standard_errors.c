#include "learn/standard_errors.h"

#include <math.h>

#include "learn/curvature.h"
#include "learn/solver.h"
#include "model/odds.h"
#include "model/score.h"
#include "parallel/communicator.h"
#include "simd/elementary.h"

struct job {
    const struct training *training;
    struct gram gram;
    struct scored scored;
    double *gradients; /* for each group; null if rows are independent */
    double weight, fractions, loss;
};

static void add_gradient(const struct job *job, const struct tile *tile, size_t row, double error,
                         double *gradient) {
    const percep_model *model = job->training->model;
    const size_t size = model_real_size(model), columns = model->encoder.columns;
    for (size_t j = 0; j < columns; j++)
        gradient[j] += error * real_get(tile->dense, size, row * tile->width + j);
    for (size_t i = tile->starts ? tile->starts[row] : 0; tile->starts && i < tile->starts[row + 1];
         i++)
        gradient[columns + tile->slots[i]] += error * real_get(tile->values, size, i);
    gradient[job->gram.size - 1] += error;
}

static percep_status add_rows(void *context, size_t worker, const struct rows *rows,
                              percep_error *error) {
    struct job *job = context;
    const struct training *training = job->training;
    const struct tile *tile = &training->batch_encoder.scratch[0].tile;
    TRY(batch_encoder_encode(&training->batch_encoder, 0, rows, error));
    TRY(score_tile(training->model, tile, &job->scored, error));
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = rows->index[i],
                     class =
                         (size_t)
                             training->class_of_label[PART(rows->block, PART_LABELS, int32_t)[row]];
        const double p = sigmoid(job->scored.scores[i]),
                     miss = p - (class == training->model->positive);
        const double weight = block_weight(rows->block, row) *
                              (training->class_weights ? training->class_weights[class] : 1);
        gram_add(&job->gram, tile, i, weight * p * (1 - p));
        job->weight += weight;
        job->fractions += weight != floor(weight) || training->class_weights;
        job->loss += weight * miss * miss;
        if (job->gradients)
            add_gradient(job, tile, i, weight * miss,
                         job->gradients +
                             PART(rows->block, PART_GROUPS, uint32_t)[row] * job->gram.size);
    }
    return PERCEP_OK;
}

/* `vector` is room for one. */
static double variance_of(const struct job *job, const double *factor, size_t place,
                          size_t reference, double *vector) {
    const size_t size = job->gram.size, groups = job->training->rows.data->groups.size;
    memset(vector, 0, size * sizeof *vector);
    vector[place] = 1;
    if (reference != NONE)
        vector[reference] -= 1;
    cholesky_solve(factor, size, vector, 1);
    if (!job->gradients)
        return vector[place] - (reference == NONE ? 0 : vector[reference]);
    double sum = 0;
    for (size_t group = 0; group < groups; group++) {
        const double moved = simd_choose(true)->dot(vector, job->gradients + group * size, size);
        sum += moved * moved;
    }
    return sum * (double)groups / fmax((double)groups - 1, 1);
}

static percep_status measure(struct job *job, const struct raw_weights *raw,
                             const size_t *references, double *matrix, percep_error *error) {
    const struct training *training = job->training;
    const percep_options *settings = &training->settings;
    percep_model *model = training->model;
    const size_t size = job->gram.size;
    struct scan scan = model_scan_plan(model, training->rows, settings, "measuring");
    scan.workers = 1;
    scan.context = job;
    scan.commit = add_rows;
    TRY(scan_run(&scan, error));
    gram_finish(&job->gram, matrix);
    /* A category's levels add up to the bias. A faint ridge lets their differences be solved for.
     */
    const double ridge =
        job->weight *
        fmax(options_given(settings, "l2") ? settings->l2 : solver_own_l2(job->weight), 1e-10);
    for (size_t j = 0; j < size; j++)
        matrix[triangle_at(j, j)] += j + 1 < size ? ridge : settings->no_bias ? 1e30 : 1e-10;
    (void)cholesky_factor(matrix, size, 1e-14);
    double *errors =
        buffer_extend(&model->arrays[ARRAY_ERRORS], (ERRORS_FIRST + size - 1) * sizeof *errors);
    TRY(need_memory(errors, error));
    memset(errors, 0, model->arrays[ARRAY_ERRORS].size);
    errors[ERRORS_WEIGHTED] = job->fractions > 0;
    errors[ERRORS_SEPARATED] = job->loss < 1e-4;
    for (size_t i = 0; i < raw->count; i++) {
        const struct feature *feature = &raw->features[i];
        if (feature->place == NONE)
            continue;
        const size_t reference =
            references[i] == NONE ? NONE : flat_place(model, &raw->features[references[i]]);
        const double deviation = sqrt(fmax(variance_of(job, matrix, flat_place(model, feature),
                                                       reference, matrix + triangle_at(size, 0)),
                                           0));
        const double weight =
            fabs(raw->weights[i] - (references[i] == NONE ? 0 : raw->weights[references[i]])) /
            feature->scale;
        errors[ERRORS_FIRST + flat_place(model, feature)] = (float)deviation;
        errors[ERRORS_SEPARATED] += weight > 6 && deviation > weight;
    }
    return PERCEP_OK;
}

percep_status standard_errors_measure(struct training *training, percep_error *error) {
    enum { MOST_FEATURES = 1000, QUICK_WORK = 1 << 28, MOST_GRADIENTS = 1 << 25 };
    percep_model *model = training->model;
    const percep_options *settings = &training->settings;
    const size_t size = model->encoder.columns + model->encoder.slots + 1,
                 groups = training->rows.data->groups.size;
    if (model->kind != &linear_kind)
        return PERCEP_OK;
    buffer_free(&model->arrays[ARRAY_ERRORS]);
    const bool unpenalised = options_given(settings, "l2") && settings->l2 == 0;
    if (!has_odds_ratios(model) || model->progress.stop != STOP_OPTIMUM || settings->l1 > 0 ||
        communicator_present(&settings->communicator) || size > MOST_FEATURES ||
        groups * size > MOST_GRADIENTS ||
        (!unpenalised && training->total_rows * (size * size + 1024) > QUICK_WORK))
        return PERCEP_OK;
    struct job job = {.training = training};
    struct raw_weights raw;
    size_t *references = nullptr;
    double *matrix = nullptr;
    percep_status status = raw_weights_of(model, false, &raw, error);
    if (status == PERCEP_OK)
        status = (references = reference_levels(&raw)) &&
                         NEW(matrix, triangle_at(size, 0) + size) &&
                         gram_open(&job.gram, &model->encoder, simd_choose(true)) &&
                         (!groups || NEW(job.gradients, groups * size))
                     ? measure(&job, &raw, references, matrix, error)
                     : fail_memory(error);
    raw_weights_free(&raw);
    gram_free(&job.gram);
    scored_free(&job.scored);
    free(job.gradients);
    free(references);
    free(matrix);
    return status;
}
