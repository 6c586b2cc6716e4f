/* Comparing a plan with the library. */
#pragma once

#include "codegen/plan.h"

enum { MOST_SAMPLES = 8 };

struct plan_check {
    size_t rows, differences, clipped;
    size_t samples; /* rows kept for the self-test */
    double *sample_inputs, sample_classes[MOST_SAMPLES];
};

/* The caller frees `check->sample_inputs`. */
percep_status plan_compare(const struct plan *plan, const percep_model *model,
                           const percep_data *data, const percep_options *options,
                           struct plan_check *check, percep_error *error);
