/* The vector loops. Each is written once; target.c compiles them per instruction set and
 * precision. Every sum runs over the lanes of one 64-byte line and then folds them in halves,
 * whatever the width of the registers, so all instruction sets give the same bits. */
#pragma once

#include "percep.h"
#include "simd/signal.h"

enum { LINE_BYTES = 64 };

/* For __builtin_prefetch. More lines can be on their way to that cache than to the first. */
enum { TO_SECOND_CACHE = 2 };

#define AS_CONSTANT(constant, spelling) constant,
#define ACTIVATIONS(X)                                                                             \
    X(ACTIVATION_RELU, "relu") X(ACTIVATION_TANH, "tanh") X(ACTIVATION_LOGISTIC, "logistic")
enum { ACTIVATIONS(AS_CONSTANT) };

/* Encoded rows, next to each other in the order they are visited. A row has a dense part, padded
 * with zeros to whole lines, and a sparse part. Values are in the working precision. */
struct tile {
    size_t rows;
    size_t width; /* of the dense part, with its padding */
    void *dense;
    size_t *starts; /* null if the rows have no sparse part */
    uint32_t *slots;
    void *values;
};

/* Weights from the features of a row to some outputs. The dense weights come first, an output
 * after another. The sparse ones follow, a slot after another, so that one cache line serves
 * many outputs. An output's score is `factor` times the dot product, plus its bias. */
struct layer {
    size_t outputs;
    size_t width, slots;
    size_t stride; /* `outputs`, padded to whole lines if more than one */
    size_t count;  /* of all the weights, with their padding */
    void *weights;
    double *bias;
    double factor;
};

/* A dense matrix in the caller's type. Only the kernels that say so take one `by_column`. */
struct dense_rows {
    const void *values;
    percep_type type;
    size_t rows, columns;
    bool by_column;
};

/* Compressed sparse rows in the caller's types. */
struct sparse_rows {
    const void *values, *indices;
    percep_type type;
    bool long_indices;
    const size_t *starts;
    size_t rows;
};

/* x becomes (x - shift) * scale, and NaN becomes `fill`. The arrays are padded to whole lines of
 * floats. They hold doubles if `wide` or in double precision, else floats. */
struct scaling {
    const void *shift, *scale, *fill;
    bool wide;
};

/* Sums over the present values of each column, taken about `pivot` so that a large mean does not
 * swamp the spread. The arrays are padded to whole lines. */
struct column_sums {
    const double *pivot;
    double *count, *sum, *squares, *low, *high, *zeros;
};

/* The arrays have the shape of a layer's weights. */
struct l1_debt {
    double owed; /* by every weight since training began */
    void *paid;
    void *sum; /* if not null, gains `clock` times each change, for averaging */
    double clock;
};

/* A value for each unit of a layer, a row after another. `width` is whole lines. */
struct units {
    void *values;
    size_t rows, width;
};

enum { WORD_SLOTS = 64, WORD_ENTRIES = 32 };

/* One worker's slots. They are dealt by the word of `touched`, which has a bit for each. */
struct slot_share {
    size_t number, shares; /* `shares` is a power of two */
    uint64_t *touched;
};

/* One step down the gradient `scale` * sum + `l2` * weight. `momentum` is what the mean gradient
 * keeps of itself, and `memory` is the same for Adam's mean square. */
struct descent {
    double scale, l2, rate, momentum, memory, epsilon;
};

/* AdaGrad: a weight's own rate is `rate` over the root of `damping` plus its squared gradients. */
struct adagrad {
    double rate, damping;
    double l1, l2;      /* the penalties of all the rows in this step */
    double least_error; /* that is worth a step on sparse features */
};

/* What two classes ask of a score: above `margin` for the positive one, else below -`margin`. */
struct margin_test {
    const int32_t *classes;
    int32_t positive;
    double margin;
};

/* Where results go, a row after another. Each may be null. */
struct verdicts {
    double *scores;
    int32_t *classes; /* the first output with the largest score */
};

/* A piece's feature is (x - start) * slope, held between 0 and 1, less its mean. */
struct pieces {
    size_t count;
    size_t behind;            /* how far before the first piece a row's numbers begin */
    uint32_t *columns, *runs; /* a run is how many pieces, from this one on, share its column */
    void *numbers;            /* every start, then every slope, then every mean */
};

#define KERNELS(X) X(KERNEL_RBF, "rbf") X(KERNEL_LAPLACE, "laplace") X(KERNEL_POLY, "poly")
enum { KERNELS(AS_CONSTANT) };

/* A similarity between a row and each of some landmarks, over its first `columns` and its slots. */
struct kernel {
    int function;
    size_t degree, columns, features, count;
    double gamma;    /* 0 asks for the plain sums of the terms */
    double softness; /* see kernel_soften */
    /* A run of kernel_stride values for each feature, then one of the sums over the slots for a row
     * that has none. */
    void *landmarks;
};

static inline size_t kernel_stride(size_t count) {
    return (count + 63) / 64 * 64;
}

static inline double kernel_scalar_term(int function, double x, double z) {
    return function == KERNEL_POLY  ? x * z
           : function == KERNEL_RBF ? (x - z) * (x - z)
                                    : __builtin_fabs(x - z);
}

static inline double kernel_soften(double x, double softness) {
    return x / __builtin_sqrt(1 + softness * x * x);
}

enum { TOKEN_END }; /* the slot that every token of a sequence has last */

struct simd {
    size_t real_size;

    /* Writes the listed rows, scaled, to the dense part of `tile`. */
    void (*scale_rows)(const struct dense_rows *source, const size_t *rows,
                       const struct scaling *scaling, struct tile *tile);
    /* Sums the listed rows, each value first rounded to the working precision. The extremes are
     * those of the unrounded values. */
    void (*sum_columns)(const struct dense_rows *source, const size_t *rows, size_t count,
                        const struct column_sums *sums);
    /* Writes the listed rows to the sparse part of `tile` from `starts[0]` on. It has room for a
     * line more than they need. NaN becomes 0. False if an index is not below `slots`. */
    bool (*copy_rows)(const struct sparse_rows *source, const size_t *rows, size_t slots,
                      struct tile *tile);
    /* Of values rounded to the working precision. A change to any one of them changes it. */
    uint32_t (*hash_values)(const void *values, percep_type type, size_t start, size_t count);
    bool (*any_zero)(const void *values, size_t count);
    /* Multiplies each value by the scale of its slot. `unscaled` gets a bit for each entry, set if
     * that scale is 0, in count / WORD_ENTRIES + 1 words. */
    void (*scale_entries)(const uint32_t *slots, void *values, size_t count, const float *scales,
                          size_t scale_count, uint32_t *unscaled);
    /* Gives the same bits as scale_rows and then `score_tile`, with only SOURCE_ROWS rows of a tile
     * for `room`, zeroed at first. */
    void (*score_source)(const struct dense_rows *source, const size_t *rows, size_t count,
                         const struct scaling *scaling, const struct layer *layer, void *room,
                         double *scores);
    /* Gives the same bits as scale_rows and then `score_tile`. A source that is not `by_column` has
     * at most STRIP_COLUMNS and no `wide` scaling. `room` is panel_room zeroed reals, and can serve
     * again for the same model and source. False if a score may not be finite. */
    bool (*score_panels)(const struct dense_rows *source, size_t first, size_t count,
                         const struct scaling *scaling, const struct layer *layer, void *room,
                         const struct verdicts *verdicts);
    /* From a source `by_column` in the working precision, writes these rows to their place in a
     * matrix of the other order. */
    void (*transpose)(const struct dense_rows *source, size_t first, size_t count, void *out);

    void (*score)(const struct layer *layer, const struct tile *tile, size_t row, double *scores);
    /* For a layer of one output: the first row from `row` to before `end` whose score times its
     * sign is at most `margin`, with that score; or `end`. */
    size_t (*seek_within_margin)(const struct layer *layer, const struct tile *tile, size_t row,
                                 size_t end, const struct margin_test *test, double *score);
    /* Gives the same bits as `score` on every row, faster. */
    void (*score_tile)(const struct layer *layer, const struct tile *tile, double *scores);
    /* The position of the first of the largest scores. */
    size_t (*largest)(const double *scores, size_t count);
    /* Takes `threshold` from each score. Its class is then 1 if it is 0 or more, unless `flipped`.
     */
    void (*split)(double *scores, size_t count, double threshold, bool flipped, int32_t *classes);
    bool (*all_finite)(const double *scores, size_t count);
    double (*squared_norm)(const struct tile *tile, size_t row);
    /* Adds `step` times the row to the weights of one output. */
    void (*add)(const struct layer *layer, const struct tile *tile, size_t row, size_t output,
                double step);
    /* The cumulative L1 penalty of Tsuruoka, Tsujii and Ananiadou (2009), on the features where
     * the row is not zero. */
    void (*clip)(const struct layer *layer, const struct tile *tile, size_t row,
                 const struct l1_debt *debt);
    /* out = (a * x + b * y) / divisor, computed in double precision. */
    void (*combine)(void *out, double a, const void *x, double b, const void *y, double divisor,
                    size_t count);

    /* On entry `errors` has each target's weight, negated for a target of 0. Writes the slope and
     * the value of each weighted cross-entropy. The arrays have MOST_LANES items to spare. */
    void (*sigmoid_errors)(const double *scores, void *errors, void *losses, size_t count);
    /* The same for a softmax, with a loss for each row. `weights` may be null. */
    void (*softmax_errors)(const double *scores, size_t outputs, const int32_t *classes,
                           const double *weights, const struct units *errors, void *losses);
    /* sums[k][j] += left[r][k] * right[r][j] for each row r in turn, and j below `columns`, which
     * is whole lines. */
    void (*add_outer_products)(const struct units *sums, size_t columns, const struct units *left,
                               const struct units *right);
    /* The same for the sparse parts of the rows from `first` on. `errors` is `stride` wide. */
    void (*add_entries)(const struct layer *gradient, const struct tile *tile, size_t first,
                        const struct units *errors);
    /* Steps down `gradient`, if any, and zeroes it. Then takes the proximal step of the penalties.
     */
    void (*adagrad)(const struct adagrad *step, void *weights, void *squares, void *gradient,
                    size_t count);
    /* A step on the sparse part of one row, with no penalty.  */
    void (*adagrad_row)(const struct adagrad *step, const struct layer *layer,
                        const struct layer *squares, const struct tile *tile, size_t row,
                        const void *errors);
    double (*dot)(const void *a, const void *b, size_t count);
    void (*add_scaled)(void *target, double times, const void *source, size_t count);

    /* `room` has pooling_lines lines. */
    void (*pool_signals)(const struct filter_bank *bank, const struct signal *signals, void *room,
                         const struct tile *tile);
    /* `tile` begins at the first piece. */
    void (*pieces)(const struct pieces *plan, const struct tile *tile);
    /* For the rows from `first` on. `room` is for `kernel->columns` values. */
    void (*kernel_rows)(const struct kernel *kernel, const struct tile *tile, size_t first,
                        void *room, const struct units *out);

    /* Writes a `stride` of scores for each token of a row. A token's entries end with TOKEN_END. */
    void (*score_tokens)(const struct layer *layer, const struct tile *tile, size_t row,
                         void *scores);
    /* From those scores, which it overwrites, the best tags under the layers of model/tagger.h. */
    void (*viterbi)(const struct layer layers[2], void *scores, size_t tokens, int32_t *path);

    /* Turns weighted sums into outputs. */
    void (*activate)(int activation, const struct units *units, const void *bias);
    /* Multiplies `errors` by the slope of the units that gave these outputs. */
    void (*differentiate)(int activation, const struct units *units, void *errors);
    /* Turns the last layer's weighted sums into the gradient of the weighted cross-entropy, which
     * it returns. The padding of `bias` is minus infinity. With one output, class 1 is positive. */
    double (*output_errors)(const struct units *units, size_t outputs, const void *bias,
                            const int32_t *classes, const double *weights);
    /* Adds to `sums` the first `count` columns, summed over the rows. */
    void (*sum_rows)(const struct units *units, double *sums, size_t count);
    /* Adds to `units` the products of the sparse parts of the rows from `first` on. */
    void (*sparse_forward)(const struct layer *layer, const struct tile *tile, size_t first,
                           const struct units *units);
    /* Adds to the gradient of a share of the slots, and marks those that it meets. */
    void (*sparse_backward)(const struct layer *gradient, const struct tile *tile,
                            const struct units *errors, const struct slot_share *share);
    /* Adam or, without `squares`, descent with momentum. It zeroes `gradient`. */
    void (*descend)(const struct descent *descent, void *weights, void *gradient, void *mean,
                    void *squares, size_t count);
};

/* The kernels of the best instruction set that the processor and PERCEP_ISA allow. */
const struct simd *simd_choose(bool double_precision);

static inline double real_get(const void *array, size_t real_size, size_t index) {
    return real_size == sizeof(float) ? ((const float *)array)[index]
                                      : ((const double *)array)[index];
}

static inline void real_set(void *array, size_t real_size, size_t index, double value) {
    if (real_size == sizeof(float))
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = value;
}

/* Only an exponent of all ones carries into the sign bit. Unlike isfinite, this is vectorised. */
static inline bool reals_finite(const void *array, size_t real_size, size_t count) {
    const size_t words = real_size / sizeof(uint32_t);
    const uint32_t lowest_exponent_bit = real_size == sizeof(float) ? 1U << 23 : 1U << 20;
    uint32_t carries = 0, top = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_memcpy(&top, (const uint32_t *)array + (words == 1 ? i : 2 * i + 1), sizeof top);
        carries |= (top & INT32_MAX) + lowest_exponent_bit;
    }
    return !(carries >> 31);
}

static inline size_t type_size(percep_type type) {
    return type == PERCEP_UINT8 ? 1 : type == PERCEP_FLOAT32 ? sizeof(float) : sizeof(double);
}

static inline double value_get(const void *values, percep_type type, size_t index) {
    return type == PERCEP_UINT8 ? ((const uint8_t *)values)[index]
                                : real_get(values, type_size(type), index);
}

enum { SOURCE_ROWS = 4 };
enum { STRIP_COLUMNS = 128, MOST_LANES = 16, MOST_PANEL_ROWS = 32, PANEL_OUTPUTS = 4 };

/* How many rows score_panels takes at a time from a source by column: enough to read memory in long
 * runs, and few enough that the sums between strips stay in the cache. */
static inline size_t panel_band(const struct dense_rows *source, const struct layer *layer) {
    return source->columns > STRIP_COLUMNS && layer->outputs > 16 ? 64 : 128;
}

/* The first part of the room holds values, and the rest sums. */
static inline size_t panel_values(const struct dense_rows *source, const struct layer *layer) {
    if (!source->by_column)
        return source->columns * 2 * MOST_PANEL_ROWS + MOST_LANES;
    return panel_band(source, layer) *
           (source->columns < STRIP_COLUMNS ? source->columns : STRIP_COLUMNS);
}

static inline size_t panel_room(const struct dense_rows *source, const struct layer *layer) {
    size_t scores = source->columns > STRIP_COLUMNS ? panel_band(source, layer) * layer->outputs
                                                    : (size_t)MOST_PANEL_ROWS * PANEL_OUTPUTS;
    return panel_values(source, layer) + scores * MOST_LANES;
}

/* Where the weight from a dense column, or from a sparse slot, to an output lies. */
static inline size_t layer_dense_at(const struct layer *layer, size_t output, size_t column) {
    return output * layer->width + column;
}

static inline size_t layer_sparse_at(const struct layer *layer, size_t output, size_t slot) {
    return layer->outputs * layer->width + slot * layer->stride + output;
}
