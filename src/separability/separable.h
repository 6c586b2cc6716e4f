/* Whether a hyperplane separates two classes. */
#pragma once

#include "model/describe.h"
#include "separability/proof.h"

struct separability {
    bool separable, through_origin;
    size_t rows, filled; /* missing numbers that were given their column's mean */
    struct names classes;
    size_t positive;
    /* The proof is one of these two. See struct verdict for the figures. */
    struct weight_table hyperplane;
    struct witness_row *witness; /* in the order of the data */
    size_t witness_rows;
    double margin, radius, mistake_bound, gap;
};

percep_status decide_separability(const percep_data *data, const percep_options *options,
                                  struct arena *arena, struct separability *result,
                                  percep_error *error);
