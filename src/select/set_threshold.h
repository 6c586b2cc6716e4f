/* How high a label's score must be for the label to be predicted. */
#pragma once

#include "learn/learn.h"

/* Gives a model of sets the threshold with the best micro F1 on rows that were held out. */
percep_status choose_set_threshold(const struct learning *learning, percep_model *model,
                                   percep_error *error);
