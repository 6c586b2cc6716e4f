/* The weights of a linear model while it learns, kept so that averaging and penalties cost time in
 * proportion to a row's non-zeros.
 *
 * The true weights are `current->factor` times the stored ones, so the L2 penalty changes one
 * number. `clock` is the sum of that factor over the rows so far, and `sum` gains `clock` times
 * each change, so the weights summed over all rows are clock * stored - sum. The bias has no
 * factor, and `steps` for its clock. */
#pragma once

#include "model/model.h"

struct ledger {
    const struct kernels *kernels;
    struct layer *current;
    struct layer *sum;  /* NULL unless averaging */
    struct layer *paid; /* NULL without an L1 penalty */
    double clock, steps, l1_owed;
    double bias_rate; /* 1, or 0 without a bias */

    /* The updates of a batch that are not yet applied, and the slots that they touch. */
    struct layer pending;
    struct buffer touched, ones;
    double *shared; /* room to exchange a layer with the team */
};

/* Counts `rows` more rows at the present weights. */
static inline void ledger_tick(struct ledger *ledger, double rows) {
    ledger->clock += rows * ledger->current->factor;
    ledger->steps += rows;
}

static inline void ledger_add(struct ledger *ledger, const struct tile *tile, size_t row,
                              size_t output, double step) {
    double factor = ledger->current->factor, stored = factor == 1 ? step : step / factor;
    ledger->kernels->add(ledger->current, tile, row, output, stored);
    ledger->current->bias[output] += step * ledger->bias_rate;
    if (ledger->sum) {
        ledger->kernels->add(ledger->sum, tile, row, output, stored * ledger->clock);
        ledger->sum->bias[output] += step * ledger->bias_rate * ledger->steps;
    }
}

/* Multiplies the weights, but not the bias, by `decay`. */
void ledger_shrink(struct ledger *ledger, double decay);
/* Takes the L1 penalty, grown by `more`, from the weights of a row's features. */
void ledger_clip(struct ledger *ledger, const struct tile *tile, size_t row, double more);

void ledger_add_pending(struct ledger *ledger, const struct tile *tile, size_t row, size_t output,
                        double step);
/* Sums the pending updates over the team. */
void ledger_share_pending(struct ledger *ledger, const percep_team *team);
/* Applies the pending updates, then the L1 penalty grown by `l1`. False if out of memory. */
bool ledger_apply_pending(struct ledger *ledger, double l1);

/* Replaces the weights with the team's, to which this member's contribute `share`. */
void ledger_mix(struct ledger *ledger, const percep_team *team, double share);
/* After a mix, makes the rest of the ledger the same for every member. */
void ledger_pool(struct ledger *ledger, const percep_team *team);

/* Writes the average weights if averaging, else the present ones. */
void ledger_publish(const struct ledger *ledger, struct layer *out);
