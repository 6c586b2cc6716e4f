/* From out-of-fold scores to probabilities. */
#pragma once

#include "model/model.h"

/* Each record is a row's class, its weight, and then its scores. */
enum { RECORD_CLASS, RECORD_WEIGHT, RECORD_SCORES };

struct calibration_set {
    const percep_model *model;
    int32_t *class_of_label;
    size_t outputs, step, seen, rows; /* one row in `step` is kept */
    struct buffer records;
};

static inline const double *record_of(const struct calibration_set *set, size_t row) {
    return (const double *)set->records.bytes + row * (RECORD_SCORES + set->outputs);
}

static inline bool is_positive(const struct calibration_set *set, const double *record) {
    return record[RECORD_CLASS] == (double)set->model->positive;
}

/* Fits one slope, and an offset for each score. The offsets become part of the scores, so that the
 * most probable class is the prediction. */
percep_status fit_probabilities(const struct calibration_set *set, percep_model *model,
                                percep_error *error);
