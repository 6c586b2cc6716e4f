/* The structured hinge: a sequence's true tags must outscore any others by the margin for each
 * token that those get wrong. With a margin of 0 it is the loss of Collins's perceptron (2002). */
#pragma once

#include "objective/objective.h"

struct sequence {
    const struct tile *tile; /* of one row */
    struct list tags;
    size_t outside; /* the tag O, if the tags mark entities; otherwise NONE */
    void *scores;   /* see tagger_room */
};

/* Writes the tags that most outscore the true ones once the margin is added; those, if none do. */
void sequence_rival(const struct objective *objective, const struct layer layers[2],
                    const struct sequence *sequence, int32_t *rival);

/* It measures a model by the tokens that it gets wrong. */
extern const struct loss sequence_loss;
