#include "objective/sequence_hinge.h"

#include <stdlib.h>
/* Most tokens are outside any entity, so a tagger that counts all errors alike leaves out the
 * entities that it is unsure of, and loses F1. Missing one therefore costs this many margins more
 * (Mohit and others, 2012). */
enum { COST_OF_A_MISS = 3 };

void sequence_rival(const struct objective *objective, const struct layer layers[2],
                    const struct sequence *sequence, int32_t *rival) {
    const size_t real_size = objective->simd->real_size;
    void *scores = sequence->scores;
    const double miss = COST_OF_A_MISS * objective->margin;
    objective->simd->score_tokens(layers, sequence->tile, 0, scores);
    for (size_t token = 0; token < sequence->tags.count; token++) {
        const size_t first = token * layers->stride, tag = (size_t)sequence->tags.of[token];
        real_set(scores, real_size, first + tag,
                 real_get(scores, real_size, first + tag) - objective->margin);
        if (sequence->outside != NONE && tag != sequence->outside)
            real_set(scores, real_size, first + sequence->outside,
                     real_get(scores, real_size, first + sequence->outside) + miss);
    }
    objective->simd->viterbi(layers, scores, sequence->tags.count, rival);
}

static double count_wrong(const struct objective *objective, struct list truth,
                          struct list predicted, const double *scores) {
    double wrong = 0;
    for (size_t token = 0; token < truth.count; token++)
        wrong += truth.of[token] != predicted.of[token];
    return wrong;
}

const struct loss sequence_loss = {.list_value = count_wrong};
