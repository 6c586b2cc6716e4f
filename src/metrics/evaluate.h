/* How predictions compare with the truth. */
#pragma once

#include "metrics/curves.h"
#include "metrics/lists.h"
#include "metrics/metrics.h"
#include "metrics/plots.h"
#include "metrics/subgroups.h"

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
    } *per_class;
    double *confusion;  /* true by predicted class; null if there are too many */
    enum target target; /* lists have no baseline and no confusion matrix */
    struct names types; /* of entities */
    struct class_result *per_type;
    size_t clusters; /* that the intervals take as independent; 0 if rows are */
    const char *by;  /* the column of the subgroups, or null */
    size_t subgroup_count;
    struct subgroup_result {
        const char *name;
        size_t rows;
        struct metric_list metrics;
    } *subgroups;
    struct metric_list difference; /* less those of another model on the same rows */
                                   /* Only with the option "plots". */
    struct evaluation_curves curves;
    struct plots *plots; /* of a finished model */
};

/* Each row was predicted `repeats` times. */
struct evaluation evaluation_of(struct accumulator *state, size_t repeats, bool with_curve,
                                struct arena *arena);
struct evaluation evaluation_of_lists(const struct list_counts *counts, size_t repeats,
                                      struct arena *arena);
/* A finished model on labelled rows. */
percep_status evaluate(const percep_model *model, const percep_data *data,
                       const percep_options *options, struct arena *arena,
                       struct evaluation *result, percep_error *error);
/* Adds to `result`, which is that of all their rows. */
void evaluation_add_subgroups(struct evaluation *result, struct subgroups *subgroups,
                              const percep_data *data, double excess, struct arena *arena);
/* Sets the `difference` of `result`. `data` has the same rows as those were, read for `other`. */
percep_status evaluate_against(const percep_model *other, const percep_data *data,
                               const percep_options *options, struct arena *arena,
                               struct evaluation *result, percep_error *error);
