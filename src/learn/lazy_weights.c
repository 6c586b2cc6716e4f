#include "learn/lazy_weights.h"

#include "parallel/communicator.h"

/* Brings the factor to 1 and the clock to 0, so that the stored weights can change freely. */
static void settle(struct lazy_weights *lazy) {
    struct layer *current = lazy->current;
    if (lazy->sum)
        lazy->simd->combine(lazy->sum->weights, 1, lazy->sum->weights, -lazy->counters->clock,
                            current->weights, 1, current->count);
    lazy->simd->combine(current->weights, current->factor, current->weights, 0, current->weights, 1,
                        current->count);
    current->factor = 1;
    lazy->counters->clock = 0;
}

void lazy_shrink(struct lazy_weights *lazy, double decay) {
    lazy->current->factor *= decay;
    /* The average is a difference of terms that grow as the factor shrinks. */
    if (lazy->current->factor < (lazy->sum ? 1e-3 : 1e-9))
        settle(lazy);
}

void lazy_clip(struct lazy_weights *lazy, const struct tile *tile, size_t row, double more) {
    lazy->counters->l1_owed += more;
    struct l1_debt debt = {lazy->counters->l1_owed, lazy->paid->weights,
                           lazy->sum ? lazy->sum->weights : nullptr, lazy->counters->clock};
    lazy->simd->clip(lazy->current, tile, row, &debt);
}

static bool all_touched(const struct lazy_weights *lazy) {
    return lazy->touched.size / sizeof(uint32_t) >= lazy->pending.slots;
}

void lazy_add_pending(struct lazy_weights *lazy, const struct tile *tile, size_t row, size_t output,
                      double step) {
    lazy->simd->add(&lazy->pending, tile, row, output, step);
    lazy->pending.bias[output] += step * lazy->bias_rate;
    if (!all_touched(lazy))
        buffer_add(&lazy->touched, tile->slots + tile->starts[row],
                   (tile->starts[row + 1] - tile->starts[row]) * sizeof(uint32_t));
}

static void touch_all(struct lazy_weights *lazy) {
    lazy->touched.size = 0;
    for (size_t slot = 0; slot < lazy->pending.slots; slot++)
        BUFFER_PUSH(&lazy->touched, uint32_t, (uint32_t)slot);
}

static inline void apply_range(struct lazy_weights *lazy, size_t first, size_t count) {
    const struct simd *simd = lazy->simd;
    const size_t offset = first * simd->real_size;
    char *change = (char *)lazy->pending.weights + offset;
    char *weights = (char *)lazy->current->weights + offset;
    const double unfactor = 1 / lazy->current->factor;
    if (count == 1) { /* A call would cost more than the sum. */
        double amount = real_get(change, simd->real_size, 0);
        real_set(weights, simd->real_size, 0,
                 real_get(weights, simd->real_size, 0) + unfactor * amount);
        if (lazy->sum)
            real_set(lazy->sum->weights, simd->real_size, first,
                     real_get(lazy->sum->weights, simd->real_size, first) +
                         lazy->counters->clock * unfactor * amount);
        real_set(change, simd->real_size, 0, 0);
        return;
    }
    simd->combine(weights, 1, weights, unfactor, change, 1, count);
    if (lazy->sum) {
        char *sum = (char *)lazy->sum->weights + offset;
        simd->combine(sum, 1, sum, lazy->counters->clock * unfactor, change, 1, count);
    }
    memset(change, 0, count * simd->real_size);
}

/* The penalty falls on a made-up row that has every feature of the batch's updates. */
static bool clip_touched(struct lazy_weights *lazy, double l1) {
    const size_t real_size = lazy->simd->real_size, width = lazy->pending.width;
    if (all_touched(lazy))
        touch_all(lazy);
    size_t starts[] = {0, lazy->touched.size / sizeof(uint32_t)};
    while (lazy->ones.size <= MAX(width, starts[1]) * real_size) {
        void *one = buffer_extend(&lazy->ones, real_size);
        if (!one)
            return false;
        real_set(one, real_size, 0, 1);
    }
    struct tile row = {
        1, width, lazy->ones.bytes, starts, (uint32_t *)lazy->touched.bytes, lazy->ones.bytes};
    lazy_clip(lazy, &row, 0, l1);
    return true;
}

bool lazy_apply_pending(struct lazy_weights *lazy, double l1) {
    struct layer *pending = &lazy->pending;
    const uint32_t *touched = (const uint32_t *)lazy->touched.bytes;
    bool whole = all_touched(lazy);
    apply_range(lazy, 0, whole ? pending->count : pending->outputs * pending->width);
    for (size_t i = 0; !whole && i < lazy->touched.size / sizeof *touched; i++)
        apply_range(lazy, layer_sparse_at(pending, 0, touched[i]), pending->stride);
    for (size_t k = 0; k < pending->outputs; k++) {
        lazy->current->bias[k] += pending->bias[k];
        if (lazy->sum)
            lazy->sum->bias[k] += pending->bias[k] * lazy->counters->steps;
        pending->bias[k] = 0;
    }
    bool enough = !lazy->paid || clip_touched(lazy, l1);
    lazy->touched.size = 0;
    return enough && !lazy->touched.failed;
}

/* Replaces a layer with all ranks' sum of `share` times each rank's. */
static void share_layer(struct lazy_weights *lazy, struct layer *layer,
                        const percep_team *communicator, double share) {
    const size_t real_size = lazy->simd->real_size;
    double *shared = lazy->shared;
    for (size_t i = 0; i < layer->count; i++)
        shared[i] = share * real_get(layer->weights, real_size, i);
    for (size_t k = 0; k < layer->outputs; k++)
        shared[layer->count + k] = share * layer->bias[k];
    communicator_sum(communicator, shared, layer->count + layer->outputs);
    for (size_t i = 0; i < layer->count; i++)
        real_set(layer->weights, real_size, i, shared[i]);
    memcpy(layer->bias, shared + layer->count, layer->outputs * sizeof *shared);
}

void lazy_share_pending(struct lazy_weights *lazy, const percep_team *communicator) {
    share_layer(lazy, &lazy->pending, communicator, 1);
    touch_all(lazy);
}

static void shift_bias_sum(struct lazy_weights *lazy, double steps) {
    for (size_t k = 0; lazy->sum && k < lazy->current->outputs; k++)
        lazy->sum->bias[k] += steps * lazy->current->bias[k];
}

void lazy_mix(struct lazy_weights *lazy, const percep_team *communicator, double share) {
    settle(lazy);
    shift_bias_sum(lazy, -lazy->counters->steps);
    share_layer(lazy, lazy->current, communicator, share);
    shift_bias_sum(lazy, lazy->counters->steps);
}

void lazy_pool(struct lazy_weights *lazy, const percep_team *communicator) {
    const double share = 1 / (double)communicator->size;
    double counters[] = {lazy->counters->steps * share, lazy->counters->l1_owed * share};
    communicator_sum(communicator, counters, COUNT_OF(counters));
    lazy->counters->steps = counters[0];
    lazy->counters->l1_owed = counters[1];
    if (lazy->sum)
        share_layer(lazy, lazy->sum, communicator, share);
    if (lazy->paid)
        share_layer(lazy, lazy->paid, communicator, share);
}

void lazy_publish(const struct lazy_weights *lazy, struct layer *out) {
    const struct layer *current = lazy->current, *sum = lazy->sum;
    if (!sum || lazy->counters->steps == 0) {
        lazy->simd->combine(out->weights, current->factor, current->weights, 0, current->weights, 1,
                            out->count);
        memcpy(out->bias, current->bias, out->outputs * sizeof *out->bias);
        return;
    }
    lazy->simd->combine(out->weights, lazy->counters->clock, current->weights, -1, sum->weights,
                        lazy->counters->steps, out->count);
    for (size_t k = 0; k < out->outputs; k++)
        out->bias[k] =
            (lazy->counters->steps * current->bias[k] - sum->bias[k]) / lazy->counters->steps;
}
