/* Every setting, typed. option_table.c describes them, and options.c parses them. */
#pragma once

#include "base/dictionary.h"
#include "simd/simd.h"

/* One list gives both a choice's constant and its spelling. */
#define KEEPS(X)                                                                                   \
    X(KEEP_AVERAGE, "average") X(KEEP_LAST, "last") X(KEEP_BEST, "best") X(KEEP_VOTED, "voted")
#define MULTICLASSES(X) X(MULTICLASS_JOINT, "joint") X(MULTICLASS_OVR, "ovr")
#define SCALES(X) X(SCALE_AUTO, "auto") X(SCALE_NONE, "none")
#define PRECISIONS(X) X(PRECISION_SINGLE, "single") X(PRECISION_DOUBLE, "double")
#define SOLVERS(X) X(SOLVER_ADAM, "adam") X(SOLVER_SGD, "sgd")
#define HEADERS(X) X(HEADER_AUTO, "auto") X(HEADER_YES, "yes") X(HEADER_NO, "no")
#define DECIMALS(X) X(DECIMAL_AUTO, "auto") X(DECIMAL_POINT, "point") X(DECIMAL_COMMA, "comma")
#define SPELLINGS(X) X(SPELLING_AUTO, "auto") X(SPELLING_FOLD, "fold") X(SPELLING_EXACT, "exact")
#define SPLITS(X)                                                                                  \
    X(SPLIT_AUTO, "auto")                                                                          \
    X(SPLIT_SHUFFLE, "shuffle") X(SPLIT_BLOCKS, "blocks") X(SPLIT_FORWARD, "forward")
#define EXPORTS(X) X(EXPORT_C, "c") X(EXPORT_C_INT, "c-int") X(EXPORT_CONLL, "conll")
enum { KEEPS(AS_CONSTANT) };
enum { MULTICLASSES(AS_CONSTANT) };
enum { SCALES(AS_CONSTANT) };
enum { PRECISIONS(AS_CONSTANT) };
enum { SOLVERS(AS_CONSTANT) };
enum { HEADERS(AS_CONSTANT) };
enum { DECIMALS(AS_CONSTANT) };
enum { SPELLINGS(AS_CONSTANT) };
enum { SPLITS(AS_CONSTANT) };
enum { EXPORTS(AS_CONSTANT) };

/* What a row is labelled with; see data/targets.h. */
enum target { TARGET_CLASS, TARGET_SET, TARGET_SEQUENCE, TARGET_COUNT };

enum { MOST_OPTIONS = 96, MOST_HIDDEN_LAYERS = 16 };
#define BATCH_ALL SIZE_MAX

/* Zero stands for "auto" in `rate`, `epochs` and `threads`. */
struct percep_options {
    percep_task task;
    percep_listener listener;
    percep_team communicator;
    char *given[MOST_OPTIONS]; /* the text of each option that was set, in table order */

    const char *label, *ignore, *categorical, *numeric, *text, *weight, *group, *copy;
    const char *format, *separator, *encoding, *labels, *missing, *sheet;
    bool transpose, multilabel;
    enum target target; /* no option: training takes it from the rows */
    int decimal, header, spelling;
    size_t skip;

    const char *rule;
    int keep, multiclass, activation, solver;
    double margin, rate, l1, l2, momentum;
    size_t batch;
    const char *init, *class_weight, *positive, *hidden;
    bool no_bias, curves, automatic;
    int kernel;
    double gamma;
    size_t degree;
    const char *cross;
    bool signal;
    size_t channels, window, step;

    size_t epochs, more_epochs, seed, patience, threads;
    bool shuffle, no_shuffle, stream;
    int scale, precision;
    double validate, tolerance;

    bool calibrate;
    double sensitivity, specificity;
    size_t folds, repeats;
    int split;
    const char *time, *by, *metric;
    size_t select, explain;
    bool predictions;

    bool trace, steps, plots, scores, proba, json, learn;
    int to;
    const char *name;
};

/* A name is a choice that is kept as text, for a list in registry.h. */
enum option_type {
    OPTION_SWITCH,
    OPTION_CHOICE,
    OPTION_NAME,
    OPTION_COUNT,
    OPTION_REAL,
    OPTION_TEXT
};

enum option_trait {
    OPTION_SAVED = 1,       /* shapes the model, so the model records it */
    OPTION_FIXED = 2,       /* cannot change when training goes on */
    OPTION_LINEAR = 4,      /* for models without hidden layers only */
    OPTION_MLP = 8,         /* for models with hidden layers only */
    OPTION_OPEN_RANGE = 16, /* `low` and `high` themselves are out of range */
};

struct option_entry {
    percep_option about;
    enum option_type type;
    size_t offset;
    unsigned traits;
    double low, high;
};

extern const struct option_entry option_table[];
extern const size_t option_count;

/* Options that live on the stack own nothing until one is set. */
void options_init(percep_options *options, percep_task task);
void options_clear(percep_options *options);
/* Like percep_options_set, whatever the task. */
percep_status options_put(percep_options *options, const char *name, const char *value,
                          percep_error *error);
/* The same for a list such as "rule=pa shuffle". */
percep_status options_put_list(percep_options *options, const char *list, percep_error *error);
bool options_given(const percep_options *options, const char *name);
/* Fails if one of `names`, which "|" separates, is given, as it does not go with `what`. */
percep_status options_refuse(const percep_options *options, const char *names, const char *what,
                             percep_error *error);
/* Sets in `target` each option given in `source` that has all of `traits`. */
percep_status options_copy(percep_options *target, const percep_options *source, unsigned traits,
                           percep_error *error);
/* The same for the given options among `names`, which "|" separates. */
percep_status options_copy_named(percep_options *target, const percep_options *source,
                                 const char *names, percep_error *error);
/* Sets one option in `target` to the value that it has in `source`, given or not, if it has one. */
percep_status options_copy_value(percep_options *target, const percep_options *source, size_t index,
                                 percep_error *error);

/* `options` itself or, for null, the defaults written to `room`. */
const percep_options *options_or_default(const percep_options *options, percep_options *room);

/* Whether the rule takes rows as a textbook does: unscaled, in order and in double precision. */
bool options_textbook(const percep_options *options);
/* A copy with the defaults that follow from that. It borrows its text. */
percep_options options_with_defaults(const percep_options *options);
/* Whether training also fits probabilities or a threshold on out-of-fold scores. */
static inline bool settings_need_folds(const percep_options *settings) {
    return settings->calibrate || settings->sensitivity > 0 || settings->specificity > 0;
}

static inline bool options_want_signals(const percep_options *options) {
    return options->signal || options->channels || options->window;
}
