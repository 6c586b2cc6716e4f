/* What there is to tell about a model. It stays valid when the model is gone. */
#pragma once

#include "model/odds.h"
#include "model/words.h"

struct model_outline {
    struct names classes;
    size_t positive; /* NONE unless there are two classes */
    enum target target;
    bool never_empty;
    size_t setting_count;
    struct setting {
        const char *name, *value;
    } *settings;
    size_t epochs;
    enum stop stop;
    bool probabilities;
    double threshold;
    size_t landmarks;
    bool holds_rows; /* those are training rows */
};

/* A copy of raw weights, with the names of their features. */
struct weight_table {
    struct names features;
    size_t outputs, stride; /* an output's weights start `stride` after the last one's */
    double *weights, *bias; /* null unless the model is linear */
};

struct model_description {
    struct model_outline outline;
    percep_schema schema; /* the caller frees it, even after a failure */
    /* The rest is zero unless weights were asked for. */
    struct weight_table table; /* the strongest words follow the other features */
    double *strengths;         /* of those other features */
    size_t strength_count;
    struct word_list *words;
    struct odds_ratios odds_ratios;
};

struct model_outline describe_outline(const percep_model *model, struct arena *arena);
bool outline_has(const struct model_outline *outline, const char *setting, const char *value);
/* Leaves room for `spare` more features. */
struct weight_table describe_weights(const struct raw_weights *raw, bool linear, size_t spare,
                                     struct arena *arena);
percep_status describe_model(const percep_model *model, bool with_weights, struct arena *arena,
                             struct model_description *result, percep_error *error);

/* On the scale that the learner saw, where weights can be compared. */
double scaled_weight(const struct raw_weights *raw, size_t output, size_t feature);
/* The largest size of a feature's scaled weights. */
double feature_strength(const struct raw_weights *raw, size_t feature);
