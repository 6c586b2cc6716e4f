/* The parts of percep_separable. Searches only propose: a verdict stands when a proof, checked
 * against the raw values, says so.
 *
 * A search sees each row as a point z = t * ((x - shift) * scale, 1), with t = +1 or -1, and
 * without the last 1 if there is no bias. Either some w has z.w >= 1 for every point, or some
 * weighted mean of the points is zero (Gordan's theorem). */
#pragma once

#include "base/keymap.h"
#include "config/options.h"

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

/* ---- points.c ---- */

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

/* ---- proof.c ---- */

enum answer { ANSWER_OPEN, ANSWER_YES, ANSWER_NO };

struct witness_row {
    struct point point;
    size_t row; /* among the points */
    double weight;
};

struct verdict {
    enum answer answer;
    double *plane; /* a vector in raw units; the caller provides it */
    double margin, radius, mistake_bound;
    struct buffer witness; /* of struct witness_row */
    double gap;            /* between the means, relative to the size of the values in them */
};

/* Answers yes if `weights`, a search's, separate the raw rows beyond any doubt from rounding. */
void prove_hyperplane(const struct points *points, const double *weights, struct verdict *verdict);
/* Answers no if the rows, without those of negligible weight, are a witness. */
bool prove_witness(const struct points *points, const struct witness_row *rows, size_t count,
                   struct verdict *verdict);
/* Writes the weighted sum of the points to `sum`, as if computed in twice the precision. */
bool witness_sum(const struct points *points, const struct witness_row *rows, size_t count,
                 double *sum);

/* ---- search.c and sweep.c ---- */

/* Leaves the answer open only if rounding defeats it. */
percep_status search_exactly(const struct points *points, const percep_listener *listener,
                             struct verdict *verdict, percep_error *error);
/* A bounded effort that settles the easy cases, whatever their size. */
percep_status search_quickly(const struct points *points, const percep_listener *listener,
                             struct verdict *verdict, percep_error *error);

enum { QUICK_RANK = 300 }; /* up to this, the exact search is itself quick */
