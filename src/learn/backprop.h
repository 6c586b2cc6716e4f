/* Mini-batch back-propagation through a model's current weights. */
#pragma once

#include "learn/learner.h"
#include "parallel/thread_pool.h"

/* Rows gathered from batches: a whole batch, or a part of a large one. */
struct micro_batch {
    struct tile tile;
    struct buffer slots, values;
    int32_t *classes; /* of two, the positive is 1 */
    double *weights;  /* their mean over the training rows is 1 */
};

/* What a step needs beside one layer's state. The arrays have `width` values a row. */
struct stage {
    size_t inputs, width; /* without padding, and the outputs with it */
    void *bias;           /* in the working precision */
    void *outputs, *errors;
    struct layer gradient; /* zero between batches */
    size_t block_outputs, block_columns, blocks;
};

enum {
    MOST_MICRO_BATCH_ROWS = 1024,
    MOST_SLICES = 16,
    /* Up to here every slot moves at every step; beyond, only those that the batch has used. */
    MOST_EAGER_SLOTS = 1024,
};

#define STATE_MOMENTUM "sum"
#define STATE_SQUARES "extra" /* Adam's second moment */

struct backprop {
    percep_model *model;
    struct layer *weights, *momentum, *squares; /* states of the model; `squares` may be null */
    const percep_options *settings;
    const struct simd *bias_simd; /* a bias is always a double */
    size_t full_batch;
    double l2;
    struct stage stages[MOST_LAYERS];
    uint64_t *touched; /* a bit for each slot that the batch has used */
    size_t slot_shares;
    struct thread_pool *pool;
    size_t workers;
    bool blas_is_open;

    /* The step under way. */
    const struct micro_batch *micro_batch;
    size_t slice_rows;
    double slice_losses[MOST_SLICES];
    bool moving;
    struct descent descent;
};

/* For micro-batchs of up to `rows` rows. Close it even after a failure. */
percep_status backprop_open(struct backprop *backprop, struct training *training, size_t rows,
                            percep_error *error);
/* Adds the micro-batch's gradient and gives its summed loss. Unless `batch_rows` is 0, the
 * micro-batch ends a batch of that size, and the weights move. With several workers this goes on
 * after the return: the micro-batch and the weights are in use until the next call or
 * backprop_wait. */
double backprop_step(struct backprop *backprop, const struct micro_batch *micro_batch,
                     size_t batch_rows);
void backprop_wait(struct backprop *backprop);
void backprop_close(struct backprop *backprop);
