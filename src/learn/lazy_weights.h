/* The weights of a linear model while it learns, kept so that averaging and penalties cost time in
 * proportion to a row's non-zeros.
 *
 * The true weights are `current->factor` times the stored ones, so the L2 penalty changes one
 * number. `clock` is the sum of that factor over the rows so far, and `sum` gains `clock` times
 * each change, so the weights summed over all rows are clock * stored - sum. The bias has no
 * factor, and `steps` for its clock. */
#pragma once

#include "model/model.h"

struct lazy_weights {
    const struct simd *simd;
    struct layer *current;
    struct layer *sum;         /* null unless averaging */
    struct layer *paid;        /* null without an L1 penalty */
    struct counters *counters; /* the model's */
    double bias_rate;          /* 1, or 0 without a bias */

    /* The updates of a batch that are not yet applied, and the slots that they touch. */
    struct layer pending;
    struct buffer touched, ones;
    double *shared; /* room to exchange a layer with the other ranks */
};

/* Counts `rows` more rows at the present weights. */
static inline void lazy_tick(struct lazy_weights *lazy, double rows) {
    lazy->counters->clock += rows * lazy->current->factor;
    lazy->counters->steps += rows;
}

static inline void lazy_add(struct lazy_weights *lazy, const struct tile *tile, size_t row,
                            size_t output, double step) {
    double factor = lazy->current->factor, stored = factor == 1 ? step : step / factor;
    lazy->simd->add(lazy->current, tile, row, output, stored);
    lazy->current->bias[output] += step * lazy->bias_rate;
    if (lazy->sum) {
        lazy->simd->add(lazy->sum, tile, row, output, stored * lazy->counters->clock);
        lazy->sum->bias[output] += step * lazy->bias_rate * lazy->counters->steps;
    }
}

/* Multiplies the weights, but not the bias, by `decay`. */
void lazy_shrink(struct lazy_weights *lazy, double decay);
/* Takes the L1 penalty, grown by `more`, from the weights of a row's features. */
void lazy_clip(struct lazy_weights *lazy, const struct tile *tile, size_t row, double more);

void lazy_add_pending(struct lazy_weights *lazy, const struct tile *tile, size_t row, size_t output,
                      double step);
/* Sums the pending updates over all ranks. */
void lazy_share_pending(struct lazy_weights *lazy, const percep_team *communicator);
/* Applies the pending updates, then the L1 penalty grown by `l1`. False if out of memory. */
bool lazy_apply_pending(struct lazy_weights *lazy, double l1);

/* Replaces the weights with all ranks', to which this rank's contribute `share`. */
void lazy_mix(struct lazy_weights *lazy, const percep_team *communicator, double share);
/* After a mix, makes the rest of the lazy weights the same for every rank. */
void lazy_pool(struct lazy_weights *lazy, const percep_team *communicator);

/* Writes the average weights if averaging, else the present ones. */
void lazy_publish(const struct lazy_weights *lazy, struct layer *out);
