/* Sums over the values of each sparse number, over all ranks. */
#pragma once

#include "encode/number_scaler.h"

/* Of the values other than 0. */
struct input_sums {
    double count, sizes, squares, largest;
};

struct tally {
    size_t inputs; /* an index must be below this */
    bool compact;  /* an input gets its place when first met; otherwise that is its index */
    const struct number_scaler
        *known; /* if not null, the inputs that it has seen are passed over */
    struct keymap places;
    struct buffer sums;
};

percep_status tally_run(struct tally *tally, const struct fitting *fitting, percep_error *error);
/* For a compact tally. null if there is no memory. */
struct input_sums *tally_of(struct tally *tally, size_t input);
void tally_free(struct tally *tally);

static inline struct input_sums *tally_at(const struct tally *tally, size_t place) {
    return (struct input_sums *)tally->sums.bytes + place;
}

static inline double typical_size_of(const struct input_sums *sums) {
    return sums->count > 0 ? sqrt(sums->squares / sums->count) : 1;
}
