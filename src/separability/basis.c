#include "separability/basis.h"

#include <math.h>

enum { LANES = 8 };

double vector_dot(const double *a, const double *b, size_t size) {
    double lanes[LANES] = {}, sum = 0;
    size_t j = 0;
    for (; j + LANES <= size; j += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += a[j + lane] * b[j + lane];
    for (; j < size; j++)
        sum += a[j] * b[j];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

void vector_add(double *restrict sum, double step, const double *restrict vector, size_t size) {
    for (size_t j = 0; j < size; j++)
        sum[j] += step * vector[j];
}

bool basis_open(struct basis *basis, size_t size, size_t most) {
    *basis = (struct basis){.size = size, .most = most};
    return NEW(basis->q, most * size) && NEW(basis->r, most * most) && NEW(basis->inside, most) &&
           NEW(basis->outside, size);
}

/* Gram and Schmidt's method, repeated while cancellation may have spoiled the right angles. */
void basis_split(struct basis *basis) {
    enum { MOST_PASSES = 4 };
    memset(basis->inside, 0, basis->count * sizeof *basis->inside);
    double before = vector_dot(basis->outside, basis->outside, basis->size);
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        for (size_t k = 0; k < basis->count; k++) {
            const double *q = basis->q + k * basis->size;
            double along = vector_dot(q, basis->outside, basis->size);
            basis->inside[k] += along;
            vector_add(basis->outside, -along, q, basis->size);
        }
        if (basis->count == basis->size)
            memset(basis->outside, 0, basis->size * sizeof *basis->outside);
        double after = vector_dot(basis->outside, basis->outside, basis->size);
        if (after >= before / 2 || after == 0)
            break;
        before = after;
    }
}

void basis_solve(const struct basis *basis, double *multiples) {
    memcpy(multiples, basis->inside, basis->count * sizeof *multiples);
    for (size_t k = basis->count; k--;) {
        const double *r = basis->r + k * basis->most;
        multiples[k] /= r[k];
        vector_add(multiples, -multiples[k], r, k);
    }
}

void basis_add(struct basis *basis) {
    const size_t k = basis->count++;
    basis->inside[k] = sqrt(vector_dot(basis->outside, basis->outside, basis->size));
    memcpy(basis->r + k * basis->most, basis->inside, basis->count * sizeof *basis->r);
    for (size_t j = 0; j < basis->size; j++)
        basis->q[k * basis->size + j] = basis->outside[j] / basis->inside[k];
}

static void rotate(double cosine, double sine, double *restrict a, double *restrict b) {
    double first = cosine * *a + sine * *b;
    *b = cosine * *b - sine * *a;
    *a = first;
}

/* Givens rotations make `r` triangular again. */
void basis_remove(struct basis *basis, size_t index) {
    const size_t most = basis->most, size = basis->size, last = --basis->count;
    for (size_t k = index; k < last; k++)
        memcpy(basis->r + k * most, basis->r + (k + 1) * most, (k + 2) * sizeof *basis->r);
    for (size_t k = index; k < last; k++) {
        const double *pair = basis->r + k * most + k;
        const double length = hypot(pair[0], pair[1]);
        const double cosine = pair[0] / length, sine = pair[1] / length;
        for (size_t i = k; i < last; i++)
            rotate(cosine, sine, &basis->r[i * most + k], &basis->r[i * most + k + 1]);
        for (size_t j = 0; j < size; j++)
            rotate(cosine, sine, &basis->q[k * size + j], &basis->q[(k + 1) * size + j]);
        rotate(cosine, sine, &basis->inside[k], &basis->inside[k + 1]);
    }
    vector_add(basis->outside, basis->inside[last], basis->q + last * size, size);
}

void basis_close(struct basis *basis) {
    free(basis->q);
    free(basis->r);
    free(basis->inside);
    free(basis->outside);
}
