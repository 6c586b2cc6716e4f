/* SplitMix64. Each use gets its own stream from the seed, so no generator state is ever saved. */
#pragma once

#include "platform/system.h"

struct random {
    uint64_t state;
};

enum random_use {
    RANDOM_START,
    RANDOM_ORDER,
    RANDOM_FOLDS = 3,
    RANDOM_VALIDATION,
    RANDOM_FILTERS,
    RANDOM_DROPOUT
};

static inline uint64_t random_scramble(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static inline uint64_t random_bits(struct random *random) {
    random->state += 0x9e3779b97f4a7c15U;
    return random_scramble(random->state);
}

static inline struct random random_stream(uint64_t seed, enum random_use use, uint64_t round) {
    return (struct random){random_scramble(random_scramble(seed + 1) + (round << 8 | use))};
}

/* In [0, 1). */
static inline double random_unit(struct random *random) {
    return (double)(int64_t)(random_bits(random) >> 11) * 0x1p-53;
}

static inline size_t random_below(struct random *random, size_t bound) {
    return multiply_high(random_bits(random), bound);
}

/* Fills `order` with 0 to count - 1, shuffled. */
static inline void random_order(struct random *random, size_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(random, i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}
