/* Learning as the rows come, with a rate for each weight: AdaGrad (Duchi, Hazan and Singer, 2011).
 * Sparse weights move after each row, and the others after a few. */
#pragma once

#include "learn/gradient.h"

/* What it keeps in the model's ARRAY_ONLINE. */
struct online_memory {
    double rows, weight; /* learned from so far */
    /* Running means over the first row of each batch. */
    double batches, dense_norm, sparse_norm, entries;
    double recent_loss, usual_loss; /* of a row, over a short and a long while */
    double plan, watched_loss;      /* see logistic.c */
};

struct online {
    bool categories; /* the slots are theirs, and none is of text */
    struct online_memory *memory;
    struct layer *current, *squares;
    struct layer *average; /* null if the current weights are the model */
    struct layer gradient; /* of the dense weights and the bias, over the batch so far */
    struct row_errors found;
    struct adagrad dense_step, sparse_step;
    size_t batch, batch_rows;
    double batch_loss;
    size_t unpenalised_rows; /* since the sparse weights last met the penalties */
};

percep_status online_open(struct online *online, struct training *training, percep_error *error);
percep_status online_learn(struct online *online, struct training *training,
                           const struct labelled_batch *labelled, percep_error *error);
percep_status online_end_epoch(struct online *online, struct training *training,
                               percep_error *error);
void online_close(struct online *online);

/* The mean squared norm of a row, bias included, for a model that has learned online; else 0. */
double online_squared_norm(const percep_model *model);
