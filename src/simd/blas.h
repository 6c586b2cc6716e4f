/* Matrix products through CBLAS. OpenBLAS is loaded on first use, because linking it would slow
 * the start of every program. It runs on the caller's thread alone: "threads" is the one setting.
 */
#pragma once

#include "base/error.h"

/* Part of an array that holds a row after another, `stride` values apart. */
struct operand {
    void *values;
    size_t stride;
    bool transposed;
};

/* out = left * right, or with `add`, out += left * right. `out` is `rows` by `columns`. */
struct product {
    struct operand out, left, right;
    size_t rows, columns, terms;
    bool add;
};

/* Lowers `*workers` to the number that can multiply at once. Allocate everything else first.
 * Each success needs a blas_close. */
percep_status blas_open(size_t *workers, const percep_listener *listener, percep_error *error);
void blas_multiply(const struct product *product, size_t real_size);
void blas_close(void);
