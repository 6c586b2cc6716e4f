/* A guess at the Hessian that is cheap to invert, and takes away the harm of correlated features.
 * It is the Gram matrix of a sample of rows, with a scale for each output. Where that would cost
 * too much it is a diagonal: the squared gradients of the online pass.
 *
 * Its vectors are flat: each output's weights in turn, without padding, and then every bias. */
#pragma once

#include "learn/curvature.h"
#include "learn/online.h"

struct preconditioner {
    const struct training *training;
    const struct online *online;
    size_t outputs, features;
    size_t sampled_rows; /* about how many; 0 for the diagonal */
    double *memory;      /* the outputs' scales and the factor, which the caller provides */
    double *room;        /* a flat vector: the inverse of the diagonal, or scratch */

    struct gram gram;
    size_t rows_met, next_row, rows_taken;
};

/* `row_work` is about the operations that a row costs in a pass. */
void preconditioner_plan(struct preconditioner *preconditioner, const struct online *online,
                         const struct training *training, double row_work);
size_t preconditioner_memory_size(const struct preconditioner *preconditioner);
/* With `sampling`, the next pass is to be sampled and factored. False if out of memory. */
bool preconditioner_open(struct preconditioner *preconditioner, bool sampling);
void preconditioner_sample(struct preconditioner *preconditioner,
                           const struct labelled_batch *labelled, const struct units *errors);
/* Both are for `loss_scale` times the summed loss, plus `l2` / 2 times the squared weights. */
void preconditioner_factor(struct preconditioner *preconditioner, double loss_scale, double l2);
void preconditioner_ready(const struct preconditioner *preconditioner, double loss_scale,
                          double l2);
void precondition(void *context, double *vector);
/* Takes away what is common to all the outputs of a softmax, which only a penalty would notice. */
void preconditioner_centre(const struct preconditioner *preconditioner, double *vector);
void preconditioner_close(struct preconditioner *preconditioner);

void flat_add_layer(double *flat, const struct layer *layer, const struct encoder *encoder);
void flat_to_layer(const double *flat, const struct layer *layer, const struct encoder *encoder);
