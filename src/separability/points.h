/* Rows as the points of a search. They stay raw, and are shifted and scaled as they are used.
 *
 * A search sees each row as a point z = t * ((x - shift) * scale, 1), with t = +1 or -1, and
 * without the last 1 if there is no bias. Either some w has z.w >= 1 for every point, or some
 * weighted mean of the points is zero (Gordan's theorem). */
#pragma once

#include "base/keymap.h"

/* Raw values, with their features numbered: dense columns, then the slots that some row has. */
struct points {
    size_t count, columns;
    bool with_bias;
    struct buffer rows, dense, entries;
    struct keymap slots;
    double *shift, *scale; /* per feature; only dense columns are shifted */
};

struct point {
    size_t number;     /* among the data's rows */
    size_t start, end; /* of its entries */
    double sign;
};

struct point_entry {
    size_t feature;
    double value;
};

static inline const struct point *point_at(const struct points *points, size_t row) {
    return (const struct point *)points->rows.bytes + row;
}

static inline const double *point_dense(const struct points *points, size_t row) {
    return (const double *)points->dense.bytes + row * points->columns;
}

static inline const struct point_entry *point_entries(const struct points *points) {
    return (const struct point_entry *)points->entries.bytes;
}

/* A vector has a number for each feature, and then one for the bias. */
static inline size_t points_features(const struct points *points) {
    return points->columns + points->slots.size;
}

/* The most points that can be linearly independent. */
static inline size_t points_rank(const struct points *points) {
    return MIN(points->count, points_features(points) + 1);
}

/* A row is its entries, if any, and then its end. */
bool points_add_entry(struct points *points, uint32_t slot, double value);
bool points_end_row(struct points *points, size_t number, double sign, const double *dense);
bool points_copy_row(struct points *points, const struct points *source, size_t row);
/* Chooses the shifts and scales, once all rows are there. */
bool points_finish(struct points *points);
void points_free(struct points *points);

double point_dot(const struct points *points, size_t row, const double *vector);
/* Adds `step` times the point to `vector`. */
void point_add(const struct points *points, size_t row, double step, double *vector);
double point_length(const struct points *points, size_t row);
/* Writes the row's raw values, without its sign, as a vector. */
void point_spread(const struct points *points, size_t row, double *vector);
