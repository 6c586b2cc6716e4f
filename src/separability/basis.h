/* A QR factorisation of a set of vectors that gains and loses one at a time. */
#pragma once

#include "base/memory.h"

struct basis {
    size_t size, count, most; /* numbers in a vector; vectors held; room for vectors */
    double *q;                /* `count` orthonormal vectors */
    double *r;                /* `most` numbers per vector held: its coordinates in `q` */

    /* The vector at hand, split into its coordinates in `q` and what they leave. */
    double *inside, *outside;
};

bool basis_open(struct basis *basis, size_t size, size_t most);
/* Splits the vector that the caller has put in `outside`. */
void basis_split(struct basis *basis);
/* Writes the multiples of the vectors held that add up to the inside part. */
void basis_solve(const struct basis *basis, double *multiples);
/* Adds the vector at hand, whose outside part must not be zero. */
void basis_add(struct basis *basis);
/* Removes one vector, and keeps the split of the vector at hand true. */
void basis_remove(struct basis *basis, size_t index);
void basis_close(struct basis *basis);

double vector_dot(const double *a, const double *b, size_t size);
void vector_add(double *restrict sum, double step, const double *restrict vector, size_t size);
