/* A linear chain over the tags of a sequence.
 *
 * The first layer scores each tag of a token from the token's features. The second has a row for
 * each tag, with the score of each tag that may follow it. Their biases score the first tag of a
 * sequence and the last. */
#pragma once

#include "model/score.h"

/* The score of a step that the tags' scheme forbids. No update can move a number so large. */
constexpr double FORBIDDEN = -1e30;

/* Room for the scores of a sequence's tokens, as simd->viterbi takes them. null without memory. */
void *tagger_room(const percep_model *model, size_t tokens, struct buffer *room);
