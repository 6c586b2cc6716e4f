#include "learn/least_squares.h"

#include "learn/curvature.h"
#include "parallel/pipeline.h"
#include "simd/blas.h"

enum { BAND = 64, ROWS_FOR_A_SEARCH = 300 };

struct job {
    struct least_squares *problem;
    size_t rows, columns;
    char *gram;
    double *factor, *duals, *diagonal;
};

/* The longest bands of the triangle go first. */
static percep_status multiply_band(void *context, size_t worker, size_t piece,
                                   percep_error *error) {
    const struct job *job = context;
    const struct units *x = &job->problem->features;
    const size_t size = job->problem->simd->real_size,
                 first = (divide_up(job->rows, BAND) - 1 - piece) * BAND,
                 end = MIN(first + BAND, job->rows);
    blas_multiply(&(struct product){{job->gram + first * job->rows * size, job->rows, false},
                                    {(char *)x->values + first * x->width * size, x->width, false},
                                    {x->values, x->width, true},
                                    end - first,
                                    end,
                                    x->width,
                                    false},
                  size);
    return PERCEP_OK;
}

/* A row's error when it is left out is its dual over the inverse's diagonal. The 1 is the bias. */
static double try_penalty(const struct job *job, double penalty) {
    const struct least_squares *problem = job->problem;
    const size_t rows = job->rows, size = problem->simd->real_size;
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j <= i; j++)
            job->factor[triangle_at(i, j)] =
                real_get(job->gram, size, i * rows + j) / (double)job->columns + 1 +
                (i == j ? penalty / problem->weights[i] : 0);
    (void)cholesky_factor(job->factor, rows, 1e-6);
    memcpy(job->duals, problem->targets, rows * problem->outputs * sizeof(double));
    cholesky_solve(job->factor, rows, job->duals, problem->outputs);
    cholesky_invert_factor(job->factor, rows, job->diagonal);
    memset(job->diagonal, 0, rows * sizeof(double));
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j <= i; j++)
            job->diagonal[j] += job->factor[triangle_at(i, j)] * job->factor[triangle_at(i, j)];
    double squares = 0;
    for (size_t i = 0; i < rows * problem->outputs; i++) {
        const double miss = job->duals[i] / job->diagonal[i % rows];
        squares += problem->weights[i % rows] * miss * miss;
    }
    return squares;
}

static void keep_solution(const struct job *job) {
    const struct least_squares *problem = job->problem;
    memset(problem->bias, 0, problem->outputs * sizeof(double));
    for (size_t i = 0; i < job->rows * problem->outputs; i++) {
        problem->duals[i] = job->duals[i] / (double)job->columns;
        problem->left_out[i] = problem->targets[i] - job->duals[i] / job->diagonal[i % job->rows];
        problem->bias[i / job->rows] += job->duals[i];
    }
}

static percep_status solve(struct job *job, const percep_options *settings, percep_error *error) {
    /* Each is a share of a row's squared length, from the strongest down. */
    static const double penalties[] = {3, 0.3, 0.1, 0.03, 0.01};
    struct pipeline pipeline = {
        .context = job,
        .workers = pipeline_workers(settings->threads, job->rows * job->rows * job->columns / 16),
        .pieces = divide_up(job->rows, BAND),
        .work = multiply_band};
    TRY(blas_open(&pipeline.workers, &settings->listener, error));
    const percep_status status = pipeline_run(&pipeline, error);
    blas_close();
    TRY(status);
    double least = INFINITY;
    for (size_t i = 0; i < COUNT_OF(penalties); i++) {
        if (job->rows > ROWS_FOR_A_SEARCH && i % 2 == 0)
            continue;
        TRY(report_progress(&settings->listener, "training", -1, error));
        const double squares = try_penalty(job, penalties[i]);
        if (!(squares < least))
            break;
        least = squares;
        keep_solution(job);
    }
    return PERCEP_OK;
}

percep_status least_squares_solve(struct least_squares *problem, size_t columns,
                                  const percep_options *settings, percep_error *error) {
    const size_t rows = problem->features.rows, count = rows * problem->outputs;
    struct job job = {problem, rows, columns,
                      .gram = allocate(rows * rows, problem->simd->real_size)};
    const bool enough =
        job.gram && NEW(job.factor, triangle_at(rows, 0)) && NEW(job.duals, count) &&
        NEW(job.diagonal, rows) &&
        (problem->bias || (NEW(problem->duals, count) && NEW(problem->left_out, count) &&
                           NEW(problem->bias, problem->outputs)));
    const percep_status status = enough ? solve(&job, settings, error) : fail_memory(error);
    free(job.gram);
    free(job.factor);
    free(job.duals);
    free(job.diagonal);
    return status;
}
