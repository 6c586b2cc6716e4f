/* Lowering a model to a percep_network. Nothing else in codegen/ reads its weights or features. */
#pragma once

#include "model/model.h"

/* percep_model_network, with `purpose` as the subject of a refusal. */
percep_status network_of(const percep_model *model, const char *purpose, percep_network **network,
                         percep_error *error);

/* An exact model often has rows that score exactly 0, where a narrower type would fall on either
 * side. Moves the biases by `share` of the largest sum, toward the class that wins a tie. */
void network_break_ties(const percep_model *model, double share, percep_network *network);

static inline size_t input_rows(const percep_input *input) {
    return MAX(input->levels, 1);
}

static inline size_t first_indicator_row(const percep_network *network) {
    return network->layers[0].rows - network->indicator_count;
}

static inline size_t first_piece_row(const percep_network *network) {
    return first_indicator_row(network) - network->piece_count;
}
/* Refuses a model of sets or sequences. */
percep_status need_exportable_target(const percep_model *model, const char *purpose,
                                     percep_error *error);
