/* Scoring the rows of a training run with the model's layers as they are. */
#pragma once

#include "learn/learner.h"

/* How the model's layers do on some rows. */
struct measure {
    const struct training *training;
    double errors, loss, rows;
};

/* Over the whole team. The loss is the mean. */
percep_status take_measure(const struct training *training, struct view view,
                           struct measure *measure, percep_error *error);
percep_status warn_of_one_answer(const struct training *training, percep_error *error);
