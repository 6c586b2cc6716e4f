/* The one epoch loop, and the decision to stop. */
#pragma once

#include "learn/learner.h"
#include "learn/training_log.h"

/* `log` may be null. */
percep_status run_epochs(struct training *training, struct training_log *log, percep_error *error);
