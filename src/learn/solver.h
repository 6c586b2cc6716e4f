/* Goes from a first online pass to the optimum of the penalised loss. Each epoch sums the gradient
 * over all the rows, in order, and takes one step of L-BFGS. */
#pragma once

#include "learn/lbfgs.h"
#include "learn/online.h"
#include "learn/preconditioner.h"

struct solver {
    struct solver_memory *memory; /* the start of the model's ARRAY_SOLVER; null until it opens */
    struct lbfgs lbfgs;
    struct preconditioner preconditioner;
    struct layer trial, recent; /* the weights being scored, and the latest rows' gradient */
    double *gradient;           /* of the rows before those; see preconditioner.h for its order */
    size_t recent_rows;
    double row_work;          /* about the operations that a row costs */
    struct row_errors *found; /* for each worker */
    size_t workers;

    /* The first pass also weighs the rows. */
    double weight, fractions;
};

percep_status solver_open(struct solver *solver, const struct online *online,
                          struct training *training, percep_error *error);
/* Scores a batch, beside the other workers. */
percep_status solver_prepare(const struct solver *solver, const struct training *training,
                             const struct labelled_batch *labelled, percep_error *error);
void solver_learn(struct solver *solver, struct training *training,
                  const struct labelled_batch *labelled);
/* Writes the best weights yet to `best`. At the optimum it sets the model's reason to stop. */
percep_status solver_end_epoch(struct solver *solver, struct training *training, struct layer *best,
                               percep_error *error);
void solver_close(struct solver *solver);

/* The L2 penalty on the mean loss of this many rows, for settings that give no penalty. */
double solver_own_l2(double rows);
