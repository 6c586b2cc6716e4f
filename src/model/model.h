/* A model: an encoder, layers of weights, and how scores become decisions. */
#pragma once

#include "encode/encoder.h"
#include "model/layer.h"

enum { MOST_LAYERS = MOST_HIDDEN_LAYERS + 1 };

struct scored;

/* What sets one kind of model apart. config/registry.h lists them. */
struct model_kind {
    const char *name, *title;
    const char *option; /* that asks for this kind; null for the default */
    enum target target; /* if not TARGET_CLASS, such rows ask for it instead */
    bool (*wanted)(const percep_options *settings); /* if the option alone is not enough */
    unsigned own_options; /* the trait of the options that are for this kind alone */
    bool linear;          /* each score is the first layer's: a weight per feature */
    bool probabilities;   /* its scores are log odds without calibration */
    /* The outputs of each layer before the last. null if there is one layer. */
    percep_status (*hidden_sizes)(const percep_options *settings, size_t *sizes, size_t *count,
                                  percep_error *error);
    /* Turns the first layer's scores of these rows into the model's. null if it is linear. */
    percep_status (*forward)(const percep_model *model, size_t rows, struct scored *scored,
                             percep_error *error);

    /* If not null, it gives the scores of a tile in place of the first layer. */
    percep_status (*score)(const percep_model *model, const struct tile *tile,
                           struct scored *scored, percep_error *error);

    /* If not null, it gives the lists of a tile in place of any scores. */
    percep_status (*decode)(const percep_model *model, const struct tile *tile,
                            struct scored *scored, percep_error *error);

    struct array_name arrays[MOST_ARRAYS]; /* what it keeps in the model's `arrays` */
    unsigned training_arrays; /* a bit for each that is saved only with the learner's state */
    /* If not null, it checks the arrays of a model that was loaded or copied. */
    percep_status (*prepare)(percep_model *model, percep_error *error);
};

extern const struct model_kind linear_kind;
enum { ARRAY_ONLINE, ARRAY_SOLVER, ARRAY_ERRORS }; /* its arrays, for the logistic rule's learner */

/* Arrays in the shape of the layers, which a learner keeps under names of its own. */
struct state {
    char name[16];
    struct layer layers[MOST_LAYERS];
};

enum { MOST_STATES = 6 };
#define STATE_CURRENT "current" /* the weights that learning moves */
#define STATE_RATES "squares"   /* of each weight's gradients, summed */
#define STATE_AVERAGE "average"
#define STATE_BEST "best" /* the pocket */

enum stop {
    STOP_UNFINISHED,
    STOP_CONVERGED,
    STOP_MAX_EPOCHS,
    STOP_VALIDATION,
    STOP_TOLERANCE,
    STOP_OPTIMUM,
    STOP_PLATEAU,
    STOP_COUNT
};
extern const char *const stop_names[STOP_COUNT];

/* How far training has come. */
struct progress {
    enum stop stop;
    size_t epochs, earlier_epochs; /* in all, and before the present data */
    double fingerprint;            /* of the present data */
    double best_errors, best_loss; /* of STATE_BEST; infinite while there is none */
    double record;                 /* the best yet of the figure that patience watches */
    size_t stale_epochs;           /* since it last improved */
    struct counters {
        double steps;                  /* of the optimiser: rows or batches */
        double clock, factor, l1_owed; /* see learn/lazy_weights.h */
    } counters;
};

/* With two classes `threshold` is taken off the score, and the probability of the positive class is
 * the logistic function of slope * score + offset. With more it is the softmax of slope * scores.
 * Each label of a set is as the positive one of two. */
struct decision {
    double threshold, slope, offset; /* `slope` is 0 if there are no probabilities */
};

struct percep_model {
    const struct model_kind *kind;
    struct encoder encoder;
    percep_options settings; /* each saved option that was in effect counts as given */
    size_t positive;         /* of two classes */
    size_t depth;            /* how many layers */
    struct layer layers[MOST_LAYERS];
    struct decision decision;
    bool never_empty; /* a set has its likeliest label, however low that scores */
    size_t
        score_places; /* if not 0, scores are rounded to these decimal places; see learn/exact.h */
    struct buffer arrays[MOST_ARRAYS]; /* the kind's own */

    struct progress progress;
    size_t state_count;
    struct state states[MOST_STATES];
};

static inline size_t model_real_size(const percep_model *model) {
    return model->encoder.simd->real_size;
}

static inline const struct dictionary *model_classes(const percep_model *model) {
    return &model->encoder.schema.classes;
}

static inline enum target model_target(const percep_model *model) {
    return model->encoder.schema.target;
}

static inline size_t scores_for(enum target target, size_t classes) {
    return target == TARGET_CLASS && classes == 2 ? 1 : classes;
}

/* The kind that the settings ask for. */
const struct model_kind *model_kind_of(const percep_options *settings);
/* null if there is none. */
const struct model_kind *model_kind_named(const char *name);
/* The outputs of each layer, for a model of these settings and classes. */
percep_status model_shape(const percep_options *settings, size_t classes, size_t sizes[MOST_LAYERS],
                          size_t *depth, percep_error *error);

/* A model with nothing in it, which percep_model_free can release. */
percep_status model_new(percep_model **model, percep_error *error);
/* Gives it the kind that the settings ask for, and zeroed layers that suit its encoder. */
percep_status model_add_layers(percep_model *model, const percep_options *settings,
                               percep_error *error);
/* The layers of a state; null if the model does not have it. */
struct layer *model_state(const percep_model *model, const char *name);
/* The same, but a state that is missing is made, with zeros. */
percep_status model_need_state(percep_model *model, const char *name, struct layer **layers,
                               percep_error *error);
void model_assign(const percep_model *model, struct layer *layers, const struct layer *source);
/* Makes training go on from the layers as they now are. Only the rates that it has learned stay. */
void model_restart(percep_model *model);
percep_status model_copy(const percep_model *model, percep_model **copy, percep_error *error);
/* Takes over `classes`, which include the model's own. A new class starts with zero weights.
 * `squares`, if not null, names a state that has no sign. */
percep_status model_replace_classes(percep_model *model, struct dictionary *classes,
                                    const char *squares, percep_error *error);
