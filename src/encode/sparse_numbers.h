/* Moving a row's numbers to their slots, however the rows are stored. */
#pragma once

#include "encode/densify.h"

/* Appends the rows to `entries`, and writes where each ends after `ends[0]`. A number of a dense
 * column stays there as a 0, as that needs no branch. Where it comes cheaply, it also writes those
 * columns to `spread`; otherwise it leaves that with no rows. `unscaled` is room to work in. */
bool numbers_encode(const struct number_scaler *scaler, const struct rows *rows,
                    struct entries *entries, size_t *ends, struct buffer *unscaled,
                    struct densified *densified);
/* For the usual case, where an index is its slot and a value stays as it is, and rows in order that
 * are neighbours: points a tile at them. NaN stays NaN. False if these rows are not that case. */
bool numbers_borrow(const struct number_scaler *scaler, const struct rows *rows, struct tile *tile);
