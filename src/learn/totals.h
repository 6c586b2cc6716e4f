/* The weights of the training rows, those of their classes included. */
#pragma once

#include "learn/learner.h"

struct class_totals {
    double weight;  /* of all the rows */
    double entropy; /* of the classes: the loss of the best model without inputs */
};

percep_status class_totals_of(const struct training *training, struct class_totals *totals,
                              percep_error *error);
