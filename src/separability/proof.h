/* Checking a hyperplane or a witness against the raw values, with bounds on the rounding. Searches
 * only propose: a verdict stands when one of these proofs says so. */
#pragma once

#include "separability/points.h"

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
