/* A model: an encoder, layers of weights, and how scores become decisions. */
#pragma once

#include "encode/encoder.h"
#include "model/layer.h"

enum { MOST_LAYERS = MOST_HIDDEN_LAYERS + 1 };

/* What a learner keeps beside the weights, each in the shape of the layers. */
enum state {
    STATE_CURRENT,
    STATE_SUM,   /* for the average, or the momentum */
    STATE_EXTRA, /* the L1 penalty paid, or Adam's second moment */
    STATE_BEST,
    STATE_COUNT,
};

enum stop {
    STOP_UNFINISHED,
    STOP_CONVERGED,
    STOP_MAX_EPOCHS,
    STOP_VALIDATION,
    STOP_TOLERANCE,
    STOP_COUNT
};
extern const char *const stop_names[STOP_COUNT];

/* How far training has come. All are doubles, so that one loop saves them. */
struct progress {
    double stop;                   /* an enum stop */
    double epochs, earlier_epochs; /* in all, and before the present data */
    double fingerprint;            /* of the present data */
    double steps;                  /* rows visited; with hidden layers, batches */
    double clock, factor, l1_owed; /* see learn/lazy_weights.h */
    double best_errors, best_loss, record, stale_epochs;
};

/* With two classes `threshold` is taken off the score, and the probability of the positive class is
 * the logistic function of slope * score + offset. With more it is the softmax of slope * scores.
 */
struct decision {
    double threshold, slope, offset; /* `slope` is 0 if there are no probabilities */
};

struct percep_model {
    struct encoder encoder;
    json_t *settings; /* as options_to_json gives them */
    size_t positive;  /* of two classes */
    int activation;
    size_t depth;
    struct layer layers[MOST_LAYERS];
    struct decision decision;

    struct progress progress;
    struct layer state[STATE_COUNT][MOST_LAYERS];
};

static inline size_t model_real_size(const percep_model *model) {
    return model->encoder.simd->real_size;
}

static inline const struct dictionary *model_classes(const percep_model *model) {
    return &model->encoder.schema.classes;
}

static inline size_t scores_for(size_t classes) {
    return classes == 2 ? 1 : classes;
}

/* Makes zeroed layers that suit the encoder, its classes and the settings. */
percep_status model_add_layers(percep_model *model, const percep_options *settings,
                               percep_error *error);
/* Makes a zeroed state, unless the model has it. */
percep_status model_add_state(percep_model *model, enum state state, percep_error *error);
void model_assign(const percep_model *model, struct layer *layers, const struct layer *source);
percep_status model_copy(const percep_model *model, percep_model **copy, percep_error *error);
/* Takes over `classes`, which include the model's own. A new class starts with zero weights. */
percep_status model_replace_classes(percep_model *model, struct dictionary *classes,
                                    percep_error *error);
