/* Every setting. option_table.c describes them; options.c parses them; settings.c fills in the
 * defaults that depend on other settings. */
#pragma once

#include "base/json.h"

/* A choice is stored as its position in the table's list. */
enum { RULE_MARGIN, RULE_CLASSIC, RULE_PA };
enum { KEEP_AVERAGE, KEEP_LAST, KEEP_BEST };
enum { MULTICLASS_JOINT, MULTICLASS_OVR };
enum { SCALE_AUTO, SCALE_NONE };
enum { PRECISION_SINGLE, PRECISION_DOUBLE };
enum { ACTIVATION_RELU, ACTIVATION_TANH, ACTIVATION_LOGISTIC };
enum { SOLVER_ADAM, SOLVER_SGD };
enum { HEADER_AUTO, HEADER_YES, HEADER_NO };
enum { DECIMAL_AUTO, DECIMAL_POINT, DECIMAL_COMMA };
enum { SPELLING_AUTO, SPELLING_FOLD, SPELLING_EXACT };
enum { FORMAT_AUTO, FORMAT_NPY, FORMAT_ARFF, FORMAT_SVMLIGHT, FORMAT_LINES, FORMAT_CSV };
enum { EXPORT_C, EXPORT_C_INT };

enum { MOST_OPTIONS = 72, MOST_HIDDEN_LAYERS = 16 };
#define BATCH_ALL SIZE_MAX

/* Zero stands for "auto" in `rate`, `epochs` and `threads`. */
struct percep_options {
    percep_task task;
    percep_listener listener;
    percep_team communicator;
    char *given[MOST_OPTIONS]; /* the text of each option that was set, in table order */

    const char *label, *ignore, *categorical, *numeric, *text, *weight, *group, *copy;
    const char *separator, *encoding, *labels;
    int format, decimal, header, spelling;
    size_t skip;

    int rule, keep, multiclass, activation, solver;
    double margin, rate, l1, l2, momentum;
    size_t batch;
    const char *init, *class_weight, *positive, *hidden;
    bool no_bias;

    size_t epochs, more_epochs, seed, patience, threads;
    bool shuffle, no_shuffle, stream;
    int scale, precision;
    double validate, tolerance;

    bool calibrate;
    double sensitivity, specificity;
    size_t folds, repeats;

    bool trace, plots, scores, proba, json, learn;
    int to;
    const char *name;
};

enum option_type { OPTION_SWITCH, OPTION_CHOICE, OPTION_COUNT, OPTION_REAL, OPTION_TEXT };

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
bool options_given(const percep_options *options, const char *name);
/* Sets in `target` each option given in `source` that has all of `traits`. */
percep_status options_copy(percep_options *target, const percep_options *source, unsigned traits,
                           percep_error *error);
/* The value of each saved option that is in effect, as text, by name. */
json_t *options_to_json(const percep_options *options);
percep_status options_from_json(percep_options *options, json_t *saved, percep_error *error);

/* `options` itself or, for NULL, the defaults written to `room`. */
const percep_options *options_or_default(const percep_options *options, percep_options *room);

/* A copy of `given`, checked, with the defaults that follow from its rule. It borrows its text. */
percep_status settings_resolve(const percep_options *given, percep_options *settings,
                               percep_error *error);
/* Parses "hidden". `sizes` has room for MOST_HIDDEN_LAYERS. */
percep_status settings_hidden(const percep_options *settings, size_t *sizes, size_t *count,
                              percep_error *error);
/* Whether training also fits probabilities or a threshold on out-of-fold scores. */
static inline bool settings_need_folds(const percep_options *settings) {
    return settings->calibrate || settings->sensitivity > 0 || settings->specificity > 0;
}
