#include "learn/ledger.h"

#include "base/team.h"

/* Brings the factor to 1 and the clock to 0, so that the stored weights can change freely. */
static void settle(struct ledger *ledger) {
    struct layer *current = ledger->current;
    if (ledger->sum)
        ledger->kernels->combine(ledger->sum->weights, 1, ledger->sum->weights, -ledger->clock,
                                 current->weights, 1, current->count);
    ledger->kernels->combine(current->weights, current->factor, current->weights, 0,
                             current->weights, 1, current->count);
    current->factor = 1;
    ledger->clock = 0;
}

void ledger_shrink(struct ledger *ledger, double decay) {
    ledger->current->factor *= decay;
    /* The average is a difference of terms that grow as the factor shrinks. */
    if (ledger->current->factor < (ledger->sum ? 1e-3 : 1e-9))
        settle(ledger);
}

void ledger_clip(struct ledger *ledger, const struct tile *tile, size_t row, double more) {
    ledger->l1_owed += more;
    struct l1_debt debt = {ledger->l1_owed, ledger->paid->weights,
                           ledger->sum ? ledger->sum->weights : NULL, ledger->clock};
    ledger->kernels->clip(ledger->current, tile, row, &debt);
}

static bool all_touched(const struct ledger *ledger) {
    return ledger->touched.size / sizeof(uint32_t) >= ledger->pending.slots;
}

void ledger_add_pending(struct ledger *ledger, const struct tile *tile, size_t row, size_t output,
                        double step) {
    ledger->kernels->add(&ledger->pending, tile, row, output, step);
    ledger->pending.bias[output] += step * ledger->bias_rate;
    if (!all_touched(ledger))
        buffer_add(&ledger->touched, tile->slots + tile->starts[row],
                   (tile->starts[row + 1] - tile->starts[row]) * sizeof(uint32_t));
}

static void touch_all(struct ledger *ledger) {
    ledger->touched.size = 0;
    for (size_t slot = 0; slot < ledger->pending.slots; slot++)
        BUFFER_PUSH(&ledger->touched, uint32_t, (uint32_t)slot);
}

static inline void apply_range(struct ledger *ledger, size_t first, size_t count) {
    const struct kernels *kernels = ledger->kernels;
    const size_t offset = first * kernels->real_size;
    char *change = (char *)ledger->pending.weights + offset;
    char *weights = (char *)ledger->current->weights + offset;
    const double unfactor = 1 / ledger->current->factor;
    if (count == 1) { /* A call would cost more than the sum. */
        double amount = real_get(change, kernels->real_size, 0);
        real_set(weights, kernels->real_size, 0,
                 real_get(weights, kernels->real_size, 0) + unfactor * amount);
        if (ledger->sum)
            real_set(ledger->sum->weights, kernels->real_size, first,
                     real_get(ledger->sum->weights, kernels->real_size, first) +
                         ledger->clock * unfactor * amount);
        real_set(change, kernels->real_size, 0, 0);
        return;
    }
    kernels->combine(weights, 1, weights, unfactor, change, 1, count);
    if (ledger->sum) {
        char *sum = (char *)ledger->sum->weights + offset;
        kernels->combine(sum, 1, sum, ledger->clock * unfactor, change, 1, count);
    }
    memset(change, 0, count * kernels->real_size);
}

/* The penalty falls on a made-up row that has every feature of the batch's updates. */
static bool clip_touched(struct ledger *ledger, double l1) {
    const size_t real_size = ledger->kernels->real_size, width = ledger->pending.width;
    if (all_touched(ledger))
        touch_all(ledger);
    size_t starts[] = {0, ledger->touched.size / sizeof(uint32_t)};
    while (ledger->ones.size <= MAX(width, starts[1]) * real_size) {
        void *one = buffer_extend(&ledger->ones, real_size);
        if (!one)
            return false;
        real_set(one, real_size, 0, 1);
    }
    struct tile row = {1,
                       width,
                       ledger->ones.bytes,
                       starts,
                       (uint32_t *)ledger->touched.bytes,
                       ledger->ones.bytes};
    ledger_clip(ledger, &row, 0, l1);
    return true;
}

bool ledger_apply_pending(struct ledger *ledger, double l1) {
    struct layer *pending = &ledger->pending;
    const uint32_t *touched = (const uint32_t *)ledger->touched.bytes;
    bool whole = all_touched(ledger);
    apply_range(ledger, 0, whole ? pending->count : pending->outputs * pending->width);
    for (size_t i = 0; !whole && i < ledger->touched.size / sizeof *touched; i++)
        apply_range(ledger, layer_sparse_at(pending, 0, touched[i]), pending->stride);
    for (size_t k = 0; k < pending->outputs; k++) {
        ledger->current->bias[k] += pending->bias[k];
        if (ledger->sum)
            ledger->sum->bias[k] += pending->bias[k] * ledger->steps;
        pending->bias[k] = 0;
    }
    bool enough = !ledger->paid || clip_touched(ledger, l1);
    ledger->touched.size = 0;
    return enough && !ledger->touched.failed;
}

/* Replaces a layer with the team's sum of `share` times each member's. */
static void share_layer(struct ledger *ledger, struct layer *layer, const percep_team *team,
                        double share) {
    const size_t real_size = ledger->kernels->real_size;
    double *shared = ledger->shared;
    for (size_t i = 0; i < layer->count; i++)
        shared[i] = share * real_get(layer->weights, real_size, i);
    for (size_t k = 0; k < layer->outputs; k++)
        shared[layer->count + k] = share * layer->bias[k];
    team_sum(team, shared, layer->count + layer->outputs);
    for (size_t i = 0; i < layer->count; i++)
        real_set(layer->weights, real_size, i, shared[i]);
    memcpy(layer->bias, shared + layer->count, layer->outputs * sizeof *shared);
}

void ledger_share_pending(struct ledger *ledger, const percep_team *team) {
    share_layer(ledger, &ledger->pending, team, 1);
    touch_all(ledger);
}

static void shift_bias_sum(struct ledger *ledger, double steps) {
    for (size_t k = 0; ledger->sum && k < ledger->current->outputs; k++)
        ledger->sum->bias[k] += steps * ledger->current->bias[k];
}

void ledger_mix(struct ledger *ledger, const percep_team *team, double share) {
    settle(ledger);
    shift_bias_sum(ledger, -ledger->steps);
    share_layer(ledger, ledger->current, team, share);
    shift_bias_sum(ledger, ledger->steps);
}

void ledger_pool(struct ledger *ledger, const percep_team *team) {
    const double share = 1 / (double)team->size;
    double counters[] = {ledger->steps * share, ledger->l1_owed * share};
    team_sum(team, counters, COUNT_OF(counters));
    ledger->steps = counters[0];
    ledger->l1_owed = counters[1];
    if (ledger->sum)
        share_layer(ledger, ledger->sum, team, share);
    if (ledger->paid)
        share_layer(ledger, ledger->paid, team, share);
}

void ledger_publish(const struct ledger *ledger, struct layer *out) {
    const struct layer *current = ledger->current, *sum = ledger->sum;
    if (!sum || ledger->steps == 0) {
        ledger->kernels->combine(out->weights, current->factor, current->weights, 0,
                                 current->weights, 1, out->count);
        memcpy(out->bias, current->bias, out->outputs * sizeof *out->bias);
        return;
    }
    ledger->kernels->combine(out->weights, ledger->clock, current->weights, -1, sum->weights,
                             ledger->steps, out->count);
    for (size_t k = 0; k < out->outputs; k++)
        out->bias[k] = (ledger->steps * current->bias[k] - sum->bias[k]) / ledger->steps;
}
