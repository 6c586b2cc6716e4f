/* Where a multilayer perceptron starts: its settings and its random weights. */
#pragma once

#include "learn/learner.h"

void mlp_choose(struct training *training);
/* Whether this run begins a model whose penalty follows its loss. */
bool mlp_adapts_penalty(const struct training *training);
/* The automatic penalty for labels that are all noise. */
double mlp_most_penalty(const struct training *training);
percep_status mlp_initialise(struct training *training, percep_error *error);
