/* What the epoch loop and a learner know of each other. */
#pragma once

#include "model/score.h"

/* Encoded rows to learn from, in order. */
struct labelled_batch {
    const struct tile *tile;
    const int32_t *classes;
    const double *weights; /* of the row times that of its class; NULL if all are 1 */
};

struct training {
    percep_model *model;
    percep_options settings; /* resolved, but for what `learner->choose` fills in */
    const struct learner *learner;
    void *learner_state;

    struct view rows, held_out;
    size_t total_rows; /* `rows` over all ranks */
    struct batch_encoder batch_encoder;
    struct encoder_facts facts; /* zero when training goes on from a model */
    int32_t *class_of_label;
    double *class_weights; /* NULL if all are 1 */

    /* A learner adds to these; each epoch starts them from 0. */
    size_t updates;
    double loss;
};

/* A learner works in the model's state, so that a checkpoint holds all it knows. */
struct learner {
    /* Replaces "auto" in the settings' rate, epochs and batch. */
    void (*choose)(struct training *training);
    /* Gives a new model's layers their starting weights. */
    percep_status (*initialise)(struct training *training, percep_error *error);
    /* Gets ready to learn. STATE_CURRENT exists. */
    percep_status (*open)(struct training *training, percep_error *error);
    percep_status (*learn)(struct training *training, const struct labelled_batch *lesson,
                           percep_error *error);
    percep_status (*end_epoch)(struct training *training, percep_error *error);
    /* Writes the weights that it would return now to the model's layers. */
    void (*publish)(struct training *training);
    /* The loss of one row, given its scores. */
    double (*loss)(const struct training *training, const double *scores, size_t class);
    void (*close)(struct training *training);
};

extern const struct learner linear_learner;

/* Starting weights as the option "init" says. */
percep_status linear_initialise(struct training *training, percep_error *error);
