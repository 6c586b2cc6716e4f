#include "simd/blas.h"

#include "base/memory.h"
#include "base/span.h"

#include <pthread.h>

/* The values that the CBLAS standard fixes. */
enum { ROW_MAJOR = 101, AS_IT_IS = 111, TRANSPOSED = 112 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    void (*sgemm)(int, int, int, int, int, int, float, const void *, int, const void *, int, float,
                  void *, int);
    void (*dgemm)(int, int, int, int, int, int, double, const void *, int, const void *, int,
                  double, void *, int);
    int (*get_threads)(void);
    void (*set_threads)(int);
    const char *(*processor)(void);
    /* OpenBLAS's OpenMP build asks OpenMP at each call, which has a count for each calling thread.
     */
    int (*get_openmp_threads)(void);
    void (*set_openmp_threads)(int);
    bool loaded, has_small_gemm, has_openmp;
    size_t users;
    int host_threads; /* the program that calls us may use the same OpenBLAS */
} blas;

static percep_status load(percep_error *error) {
    void *library = library_open(BLAS_LIBRARY);
    blas.loaded = library && library_find(library, "cblas_sgemm", &blas.sgemm) &&
                  library_find(library, "cblas_dgemm", &blas.dgemm) &&
                  library_find(library, "openblas_get_num_threads", &blas.get_threads) &&
                  library_find(library, "openblas_set_num_threads", &blas.set_threads) &&
                  library_find(library, "openblas_get_corename", &blas.processor);
    if (!blas.loaded)
        return fail(error, PERCEP_SYSTEM_FAULT, "training hidden layers needs OpenBLAS: %s",
                    library_failure());
    blas.has_openmp = library_find(library, "omp_get_max_threads", &blas.get_openmp_threads) &&
                      library_find(library, "omp_set_num_threads", &blas.set_openmp_threads);
    blas.has_small_gemm =
        span_among(span_of(blas.processor()), "skylakex|cooperlake|sapphirerapids");
    return PERCEP_OK;
}

/* OpenBLAS takes a processor newer than itself for one of 2004. */
static void check_processor(const percep_listener *listener) {
    const char *ours = percep_instruction_set();
    if (strcmp(blas.processor(), "Prescott") == 0 && strncmp(ours, "avx", 3) == 0)
        notify(listener,
               "OpenBLAS does not know this processor; OPENBLAS_CORETYPE=%s in the environment "
               "makes training faster",
               strcmp(ours, "avx512") == 0 ? "SkylakeX" : "Haswell");
}

/* OpenBLAS maps 128 MiB for each caller, and tries for ever if a limit on memory forbids it. */
static bool has_room(size_t workers) {
    return can_map_memory(workers * ((size_t)128 << 20) + ((size_t)16 << 20));
}

static percep_status join(size_t *workers, percep_error *error) {
    /* The C library may map an arena of its own for each further thread. */
    while (*workers && !has_room(*workers + *workers / 2))
        --*workers;
    if (!*workers)
        return fail(error, PERCEP_NO_MEMORY,
                    "out of memory: OpenBLAS needs 144 MiB of address space for hidden layers");
    if (blas.users++ == 0 && !blas.has_openmp) {
        blas.host_threads = blas.get_threads();
        blas.set_threads(1);
    }
    return PERCEP_OK;
}

percep_status blas_open(size_t *workers, const percep_listener *listener, percep_error *error) {
    pthread_mutex_lock(&lock);
    bool first = !blas.loaded;
    percep_status status = first ? load(error) : PERCEP_OK;
    if (status == PERCEP_OK)
        status = join(workers, error);
    pthread_mutex_unlock(&lock);
    if (status == PERCEP_OK && first)
        check_processor(listener);
    return status;
}

void blas_close(void) {
    pthread_mutex_lock(&lock);
    if (--blas.users == 0 && !blas.has_openmp)
        blas.set_threads(blas.host_threads);
    pthread_mutex_unlock(&lock);
}

#define MULTIPLY(gemm, p)                                                                          \
    gemm(ROW_MAJOR, (p)->left.transposed ? TRANSPOSED : AS_IT_IS,                                  \
         (p)->right.transposed ? TRANSPOSED : AS_IT_IS, (int)(p)->rows, (int)(p)->columns,         \
         (int)(p)->terms, 1, (p)->left.values, (int)(p)->left.stride, (p)->right.values,           \
         (int)(p)->right.stride, (p)->add, (p)->out.values, (int)(p)->out.stride)

/* For AVX-512, OpenBLAS has routines that spare small products the copying of their operands. Gives
 * the rows of the bands into which a product is best cut to reach them. */
static size_t band_rows(const struct product *product) {
    enum { MOST_PRODUCTS = 1000000, MOST_DOTS = 1200, LEAST_DOT_TERMS = 256, LEAST_ROWS = 8 };
    size_t rows = MOST_PRODUCTS / (product->columns * product->terms);
    if (!blas.has_small_gemm || rows >= product->rows)
        return product->rows;
    if (!product->right.transposed)
        rows -= rows % 6; /* as many as those routines take at once */
    else if (product->terms >= LEAST_DOT_TERMS)
        rows = MIN(rows, MOST_DOTS / product->columns) / 4 * 4;
    else
        rows = 0;
    return rows >= LEAST_ROWS ? rows : product->rows;
}

static void skip_rows(struct operand *operand, size_t rows, size_t real_size) {
    operand->values =
        (char *)operand->values + rows * (operand->transposed ? 1 : operand->stride) * real_size;
}

void blas_multiply(const struct product *product, size_t real_size) {
    const int host_threads = blas.has_openmp ? blas.get_openmp_threads() : 1;
    if (host_threads > 1)
        blas.set_openmp_threads(1);
    struct product band = *product;
    band.rows = band_rows(product);
    for (size_t left = product->rows; left; left -= band.rows) {
        if (left < product->rows) {
            skip_rows(&band.out, band.rows, real_size);
            skip_rows(&band.left, band.rows, real_size);
        }
        band.rows = MIN(band.rows, left);
        if (real_size == sizeof(float))
            MULTIPLY(blas.sgemm, &band);
        else
            MULTIPLY(blas.dgemm, &band);
    }
    if (host_threads > 1)
        blas.set_openmp_threads(host_threads);
}
