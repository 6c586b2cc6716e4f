/* The order of an epoch's rows. It depends on the seed and the number of rows alone.
 *
 * Few rows are shuffled outright. Many would cost a cache miss each, so they are cut into equal
 * stretches, and each window draws one short run of rows from every stretch and shuffles those.
 * Every window then mirrors the whole data set, even one that is sorted by class. Where there are
 * very many, a band of a few windows takes neighbouring runs, which a disk can read at once. */
#pragma once

#include "base/memory.h"
#include "base/random.h"

enum { RUN_ROWS = 16, STRETCHES = 32, WINDOW_ROWS = RUN_ROWS * STRETCHES };

struct order {
    size_t rows;
    size_t places;  /* at least `rows`: the last stretches may be short */
    size_t windows; /* 0 if shuffled outright; else a whole number of bands */
    size_t band, step;
    size_t *shuffled; /* the rows, or the places of a window; null if in order */
    struct random offsets;
};

/* In order if `random` is null. */
bool order_init(struct order *order, size_t rows, struct random *random);
/* Writes the rows at `count` places from `first` on, and returns how many there are. */
size_t order_rows(const struct order *order, size_t first, size_t count, size_t *rows);
/* The first row of each run of a window. */
void order_runs(const struct order *order, size_t window, size_t starts[STRETCHES]);
void order_free(struct order *order);
