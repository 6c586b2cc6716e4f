#include "data/order.h"

enum { MOST_SHUFFLED_OUTRIGHT = 32768, LEAST_BANDS = 256, MOST_BAND_WINDOWS = 8 };

/* Bands move through each stretch by this step, which visits every place once and jumps about, so
 * that no part of a stretch comes early or late in the epoch. */
static size_t coprime_step(size_t bands) {
    for (size_t step = bands * 618 / 1000 + 1;; step++) {
        size_t divisor = step;
        for (size_t other = bands, rest = 0; other; divisor = other, other = rest)
            rest = divisor % other;
        if (divisor == 1)
            return step;
    }
}

bool order_init(struct order *order, size_t rows, struct random *random) {
    *order = (struct order){.rows = rows, .places = rows};
    if (!random)
        return true;
    if (rows > MOST_SHUFFLED_OUTRIGHT) {
        order->band = 1;
        while (order->band < MOST_BAND_WINDOWS &&
               rows / (2 * order->band * WINDOW_ROWS) >= LEAST_BANDS)
            order->band *= 2;
        order->windows = round_up(divide_up(rows, WINDOW_ROWS), order->band);
        order->places = order->windows * WINDOW_ROWS;
        order->step = coprime_step(order->windows / order->band);
    }
    size_t count = order->windows ? WINDOW_ROWS : rows;
    if (!NEW(order->shuffled, count))
        return false;
    random_order(random, order->shuffled, count);
    order->offsets = *random;
    return true;
}

void order_runs(const struct order *order, size_t window, size_t starts[STRETCHES]) {
    struct random offsets = order->offsets;
    const size_t bands = order->windows / order->band, within = window % order->band,
                 turn = window / order->band * order->step % bands;
    for (size_t stretch = 0; stretch < STRETCHES; stretch++) {
        size_t place = turn + random_below(&offsets, bands);
        place = stretch * bands + (place < bands ? place : place - bands);
        starts[stretch] = (place * order->band + within) * RUN_ROWS;
    }
}

static size_t window_rows(const struct order *order, size_t window, size_t first, size_t count,
                          size_t *rows) {
    size_t starts[STRETCHES], found = 0;
    order_runs(order, window, starts);
    /* One table serves every window, each seeing it through its own mask. */
    const size_t mask = random_scramble(order->offsets.state + window) % WINDOW_ROWS,
                 end = order->rows;
    const size_t *shuffled = order->shuffled + first;
    for (size_t i = 0; i < count; i++) {
        size_t place = shuffled[i] ^ mask, row = starts[place / RUN_ROWS] + place % RUN_ROWS;
        rows[found] = row;
        found += row < end;
    }
    return found;
}

size_t order_rows(const struct order *order, size_t first, size_t count, size_t *rows) {
    if (!order->windows) {
        for (size_t i = 0; i < count; i++)
            rows[i] = order->shuffled ? order->shuffled[first + i] : first + i;
        return count;
    }
    size_t found = 0;
    for (size_t place = first, taken = 0; place < first + count; place += taken) {
        taken = MIN(WINDOW_ROWS - place % WINDOW_ROWS, first + count - place);
        found += window_rows(order, place / WINDOW_ROWS, place % WINDOW_ROWS, taken, rows + found);
    }
    return found;
}

void order_free(struct order *order) {
    free(order->shuffled);
}
