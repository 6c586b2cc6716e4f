/* Training in full: the weights, then the probabilities or threshold that the options ask for. */
#pragma once

#include "metrics/evaluate.h"
#include "select/diagnose.h"

struct training_result {
    struct training_log log; /* the caller frees it, even after a failure */
    struct model_outline outline;
    size_t features;
    enum diagnosis diagnosis;
    struct names constant;  /* columns that were left out for being so */
    struct evaluation *fit; /* with the option "plots": the model on the rows it learned from */
    bool trace;             /* the user asked to see each epoch */
    double read_seconds, train_seconds;
};

/* On failure the caller of either still frees `*model`. */
percep_status train_model(const struct learning *learning, percep_model **model,
                          percep_error *error);
percep_status train_and_describe(struct learning learning, percep_model **model,
                                 struct arena *arena, struct training_result *result,
                                 percep_error *error);
