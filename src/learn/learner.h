/* What the epoch loop and a learner know of each other. */
#pragma once

#include "model/score.h"
#include "objective/objective.h"

struct learning;
struct progressive;
struct step_log;

struct training {
    percep_model *model;
    percep_options settings; /* resolved, but for what `learner->choose` fills in */
    const struct learner *learner;
    void *learner_state;
    struct objective objective; /* `learner->open` sets its loss */

    struct view rows;           /* to learn from; it borrows its list, perhaps from the next two */
    struct view kept, held_out; /* the two sides of --validate */
    uint8_t *tame; /* if some rows hold a wild value, a byte per row: whether to learn from it */
    size_t total_rows; /* `rows` over all ranks */
    struct batch_encoder batch_encoder;
    struct encoder_facts facts; /* zero when training goes on from a model */
    bool changed;               /* the rows or settings are not those of the model's last epoch */
    bool identifies;            /* the next epoch is to find the fingerprint of the rows */
    bool interim, derived;      /* as in struct learning */
    bool chose_epochs;          /* the learner did, and may end sooner */
    int32_t *class_of_label;
    struct progressive *progressive; /* null unless this epoch adds to it */
    struct step_log *steps;          /* null unless the user asked to see them */
    double mean_weight;              /* of the rows; 1 if only classes have weights */
    double *class_weights;           /* null if all are 1 */

    /* A learner adds to this and to the objective's total; each epoch starts them from 0. */
    size_t updates;
    double loss; /* the mean over the last epoch */
};

/* A learner works in the model's state, so that a checkpoint holds all it knows. */
struct learner {
    /* Replaces "auto" in the settings' rate, epochs and batch. */
    void (*choose)(struct training *training);
    /* Gives a new model's layers their starting weights. */
    percep_status (*initialise)(struct training *training, percep_error *error);
    /* Gets ready to learn. STATE_CURRENT exists. */
    percep_status (*open)(struct training *training, percep_error *error);
    percep_status (*learn)(struct training *training, const struct labelled_batch *labelled,
                           percep_error *error);
    /* It may set the model's reason to stop. */
    percep_status (*end_epoch)(struct training *training, percep_error *error);
    /* Writes the weights that it would return now to the model's layers. */
    void (*publish)(struct training *training);

    void (*close)(struct training *training);
    const char *squares_state; /* if not null, its state that has no sign */
    bool shares_batches;       /* it spends the cores within each batch, so one worker encodes */

    /* Both optional. The first may change which rows are visited, and how. The second works on a
     * batch beside the other workers, before `learn` takes it in its turn. */
    percep_status (*begin_epoch)(struct training *training, struct scan *scan, percep_error *error);
    percep_status (*prepare)(const struct training *training, const struct labelled_batch *labelled,
                             percep_error *error);

    /* If not null, it takes the place of the epoch loop and of all the rest. */
    percep_status (*learn_at_once)(const struct learning *learning, const percep_options *settings,
                                   percep_model **model, percep_error *error);
};
