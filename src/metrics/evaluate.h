/* How predictions compare with the truth. */
#pragma once

#include "metrics/metrics.h"
#include "metrics/plots.h"

struct evaluation {
    size_t rows, groups;   /* no groups: 0 */
    size_t folds, repeats; /* a finished model has 0 and 1 */
    struct names classes;  /* the model's, then labels that it does not know */
    size_t positive;       /* NONE unless the model has two classes */
    struct metric_list metrics;
    double baseline; /* the accuracy of always answering the largest class */
    size_t baseline_class;
    struct class_result {
        size_t rows;
        double recall, precision, f1;
    } * per_class;
    double *confusion; /* true by predicted class; NULL if there are too many */
    /* Only with the option "plots". */
    double (*roc)[2];
    size_t roc_points;
    struct plots *plots; /* of a finished model */
};

/* Each row was predicted `repeats` times. */
struct evaluation evaluation_of(struct accumulator *state, size_t repeats, bool with_curve,
                                struct arena *arena);
/* A finished model on labelled rows. */
percep_status evaluate(const percep_model *model, const percep_data *data,
                       const percep_options *options, struct arena *arena,
                       struct evaluation *result, percep_error *error);
