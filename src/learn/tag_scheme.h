/* Keeping a tagger to the sequences of tags that their scheme allows. */
#pragma once

#include "learn/learner.h"

/* If the model's tags mark entities, finds the strictest scheme that nearly all of its training
 * rows obey, and forbids the steps that break it. */
percep_status forbid_invalid_steps(struct training *training, struct layer *layers,
                                   percep_error *error);
