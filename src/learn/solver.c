#include "learn/solver.h"

#include "encode/crosses.h"
#include "parallel/communicator.h"

#include <math.h>

/* The function is the loss summed over the rows, so a gain is in nats whatever their number. After
 * this come the preconditioner's memory and that of L-BFGS. */
struct solver_memory {
    double passes;
    double loss_scale, rows; /* what multiplies the rows' weights, and what they then sum to */
};

/* A prior with a deviation of 1 for each weight. A handful of rows is an exercise, and is to be got
 * right, so there the prior fades. */
double solver_own_l2(double rows) {
    const double few = 32;
    return rows < few ? rows / (few * few) : 1 / rows;
}

static bool own_penalty(const percep_options *settings) {
    return !options_given(settings, "l2") && settings->l1 == 0;
}

static double l2_of(const struct solver *solver, const percep_options *settings) {
    const double rows = solver->memory->rows;
    /* The more crosses share in a score, the less each is expected to add. */
    size_t crosses = 0;
    (void)crosses_of(&solver->preconditioner.training->model->encoder, &crosses);
    return rows * (own_penalty(settings) ? sqrt((double)MAX(crosses, 1)) * solver_own_l2(rows)
                                         : settings->l2);
}

static percep_status open_memory(struct solver *solver, percep_model *model, percep_error *error) {
    struct buffer *array = &model->arrays[ARRAY_SOLVER];
    const size_t guess = preconditioner_memory_size(&solver->preconditioner);
    const size_t bytes =
        sizeof *solver->memory + (guess + lbfgs_memory_size(solver->lbfgs.size)) * sizeof(double);
    if (array->size != bytes) {
        buffer_free(array);
        /* Unlike a buffer that is cleared, this leaves unused pairs untouched. */
        *array = (struct buffer){calloc(bytes + 1, 1), bytes, bytes + 1, false};
        if (!array->bytes)
            *array = (struct buffer){};
        TRY(need_memory(array->bytes, error));
    }
    solver->memory = (struct solver_memory *)array->bytes;
    solver->preconditioner.memory = (double *)(solver->memory + 1);
    solver->lbfgs.memory = solver->preconditioner.memory + guess;
    return PERCEP_OK;
}

static void get_ready(struct solver *solver, const struct training *training) {
    preconditioner_ready(&solver->preconditioner, solver->memory->loss_scale,
                         l2_of(solver, &training->settings));
    solver->lbfgs.l1 = training->settings.l1 * solver->memory->rows;
}

percep_status solver_open(struct solver *solver, const struct online *online,
                          struct training *training, percep_error *error) {
    percep_model *model = training->model;
    const struct encoder *encoder = &model->encoder;
    const struct layer *start = online->average ? online->average : online->current;
    const size_t real_size = model_real_size(model), features = encoder->columns + encoder->slots;
    struct preconditioner *preconditioner = &solver->preconditioner;
    solver->row_work = ((double)encoder->width + 4 * online->memory->entries + 32) *
                       (double)MAX(start->outputs, 4);
    preconditioner_plan(preconditioner, online, training, solver->row_work);
    const double norm = online_squared_norm(model);
    solver->lbfgs = (struct lbfgs){.size = start->outputs * (features + 1),
                                   .penalised = start->outputs * features,
                                   .first_step = preconditioner->sampled_rows ? 1 : 1 / sqrt(norm),
                                   .precondition = precondition,
                                   .context = preconditioner};
    TRY(open_memory(solver, model, error));
    solver->workers = training->batch_encoder.workers;
    TRY(need_memory(preconditioner_open(preconditioner, solver->memory->passes == 0) &&
                        layer_init_like(&solver->trial, start, real_size) &&
                        layer_init_like(&solver->recent, start, real_size) &&
                        NEW(solver->gradient, solver->lbfgs.size) &&
                        NEW(solver->found, solver->workers),
                    error));
    double *trial = lbfgs_trial(&solver->lbfgs);
    if (solver->memory->passes == 0) {
        flat_add_layer(trial, start, encoder);
        preconditioner_centre(preconditioner, trial);
    } else {
        get_ready(solver, training);
    }
    flat_to_layer(trial, &solver->trial, encoder);
    return PERCEP_OK;
}

percep_status solver_prepare(const struct solver *solver, const struct training *training,
                             const struct labelled_batch *labelled, percep_error *error) {
    return need_memory(row_errors_find(&solver->found[labelled->worker], &training->objective,
                                       &solver->trial, labelled, 0, labelled->tile->rows),
                       error);
}

/* Floats sum a few rows well, and doubles sum those sums. */
static void settle_recent(struct solver *solver, const struct encoder *encoder) {
    struct layer *recent = &solver->recent;
    flat_add_layer(solver->gradient, recent, encoder);
    memset(recent->weights, 0, recent->count * encoder->simd->real_size);
    memset(recent->bias, 0, recent->outputs * sizeof *recent->bias);
    solver->recent_rows = 0;
}

void solver_learn(struct solver *solver, struct training *training,
                  const struct labelled_batch *labelled) {
    enum { RECENT_ROWS = 2048 };
    struct objective *objective = &training->objective;
    const struct tile *tile = labelled->tile;
    const struct row_errors *found = &solver->found[labelled->worker];
    const size_t real_size = objective->simd->real_size;
    const size_t most = MAX(RECENT_ROWS, solver->recent.slots);
    struct units errors = found->errors;
    for (size_t row = 0; row < tile->rows; row += errors.rows) {
        errors.values = (char *)found->errors.values + row * errors.width * real_size;
        errors.rows = MIN(tile->rows - row, most - solver->recent_rows);
        gradient_add_dense(&solver->recent, objective, tile, row, &errors);
        if (tile->starts)
            objective->simd->add_entries(&solver->recent, tile, row, &errors);
        if ((solver->recent_rows += errors.rows) == most)
            settle_recent(solver, &training->model->encoder);
    }
    objective->total = add_reals(objective->total, found->losses, real_size, tile->rows, 1);
    training->updates += tile->rows;
    if (solver->memory->passes != 0)
        return;
    preconditioner_sample(&solver->preconditioner, labelled, &found->errors);
    solver->weight += labelled->weights ? 0 : (double)tile->rows;
    for (size_t i = 0; labelled->weights && i < tile->rows; i++) {
        solver->weight += labelled->weights[i];
        solver->fractions += labelled->weights[i] != floor(labelled->weights[i]);
    }
}

/* Whole weights count rows. Any others have a scale that means nothing, and get a mean of 1. */
static void end_first_pass(struct solver *solver, const struct training *training) {
    double sums[] = {solver->weight, solver->fractions};
    communicator_sum(&training->settings.communicator, sums, COUNT_OF(sums));
    const bool counts = sums[1] == 0 && sums[0] > 0;
    solver->memory->rows = counts ? sums[0] : (double)training->total_rows;
    solver->memory->loss_scale = sums[0] > 0 ? solver->memory->rows / sums[0] : 1;
    preconditioner_factor(&solver->preconditioner, solver->memory->loss_scale,
                          l2_of(solver, &training->settings));
    get_ready(solver, training);
}

/* Where passes are cheap, or no penalty is wanted as for inference, the optimum itself. Otherwise
 * passes end once they could gain little beside the loss and the sampling error, which is about
 * half a nat for each weight. */
static double gain_not_worth_a_pass(const struct solver *solver, const struct training *training,
                                    double loss) {
    const percep_options *settings = &training->settings;
    const double least = model_real_size(training->model) == sizeof(float) ? 1e-6 : 1e-12;
    const double weights = (double)solver->lbfgs.size;
    const double cost = solver->row_work * (double)training->total_rows / 0x1p22;
    /* Nobody reads the weight of one piece, cross, landmark or label of many, so those need not be
     * exact. */
    if (training->derived ||
        ((settings->curves || settings->cross || settings->target == TARGET_SET) &&
         own_penalty(settings)))
        return 0.001 * loss;
    if (cost < 1 || (!own_penalty(settings) && settings->l2 == 0 && settings->l1 == 0))
        return least * fmax(solver->memory->rows / 1e4, 1);
    return fmin(1e-4 * cost * cost * cost * cost, fmin(0.004 * loss, 4 * weights));
}

percep_status solver_end_epoch(struct solver *solver, struct training *training, struct layer *best,
                               percep_error *error) {
    const percep_team *communicator = &training->settings.communicator;
    const struct encoder *encoder = &training->model->encoder;
    const struct lbfgs *lbfgs = &solver->lbfgs;
    const double *trial = lbfgs_trial(lbfgs);
    double *gradient = solver->gradient, loss = training->objective.total;
    settle_recent(solver, encoder);
    communicator_sum(communicator, gradient, lbfgs->size);
    communicator_sum(communicator, &loss, 1);
    if (solver->memory->passes++ == 0)
        end_first_pass(solver, training);

    const double scale = solver->memory->loss_scale, l2 = l2_of(solver, &training->settings);
    const struct simd *doubles = simd_choose(true);
    for (size_t i = 0; i < lbfgs->size; i++)
        gradient[i] *= scale;
    doubles->add_scaled(gradient, l2, trial, lbfgs->penalised);
    loss *= scale;
    const struct lbfgs_outlook outlook =
        lbfgs_step(lbfgs, loss + l2 / 2 * doubles->dot(trial, trial, lbfgs->penalised), gradient);
    memset(gradient, 0, lbfgs->size * sizeof *gradient);
    if (isnan(outlook.gain))
        return fail(error, PERCEP_BAD_DATA,
                    "the values are too extreme to train on as they are; use --scale auto");

    /* With one score the preconditioner is the Hessian. Otherwise the forecast needs some pairs. */
    const bool newton = solver->preconditioner.sampled_rows && best->outputs == 1;
    const double gain = newton ? outlook.gain : fmax(outlook.gain, outlook.fall / 2);

    const bool done = (newton || outlook.pairs >= 2 || outlook.gain <= 0) &&
                      gain <= gain_not_worth_a_pass(solver, training, loss);
    flat_to_layer(done ? trial : lbfgs_point(lbfgs), best, encoder);
    if (done) {
        training->model->progress.stop = STOP_OPTIMUM;
        buffer_free(&training->model->arrays[ARRAY_SOLVER]);
    } else {
        flat_to_layer(trial, &solver->trial, encoder);
    }
    return PERCEP_OK;
}

void solver_close(struct solver *solver) {
    preconditioner_close(&solver->preconditioner);
    layer_free(&solver->trial);
    layer_free(&solver->recent);
    free(solver->gradient);
    for (size_t i = 0; solver->found && i < solver->workers; i++)
        row_errors_free(&solver->found[i]);
    free(solver->found);
}
