/* Training a model's weights. */
#pragma once

#include "learn/training_log.h"

struct learning {
    struct view view;
    const percep_options *options; /* as the user gave them */
    const percep_model *start;     /* or null */
    struct training_log *log;      /* or null */
    bool interim; /* the model is a step toward another, so how it fares is not told */
    bool derived; /* the rows are features of our own making, so none is a slip of the keyboard */
};

/* On failure the caller still frees `*model`. */
percep_status learn_model(const struct learning *learning, percep_model **model,
                          percep_error *error);
