#include "separability/proof.h"

#include "base/number.h"

#include <float.h>
#include <math.h>

/* Reading a decimal value rounds it, and so does writing a weight, so means that are truly equal
 * can differ by this share of the size of their terms. A witness within it is exact for values
 * that differ from the given ones by no larger a share (Oettli and Prager, 1964). */
static const double most_gap = 4 * DBL_EPSILON;

struct raw_score {
    double sum, size, squares;
};

static void add_term(struct raw_score *score, double weight, double value) {
    score->sum += weight * value;
    score->size += fabs(weight * value);
    score->squares += value * value;
}

/* A lower bound on the row's signed score. Twice the bound on the rounding of a dot product is
 * taken off, so that the sign also holds for whoever adds the terms in another order. */
static double least_score(const struct points *points, size_t row, const double *plane,
                          double *squared_radius) {
    const struct point *point = point_at(points, row);
    const struct point_entry *entries = point_entries(points);
    struct raw_score score = {};
    for (size_t j = 0; j < points->columns; j++)
        add_term(&score, plane[j], point_dense(points, row)[j]);
    for (size_t i = point->start; i < point->end; i++)
        add_term(&score, plane[entries[i].feature], entries[i].value);
    add_term(&score, plane[points_features(points)], points->with_bias);
    *squared_radius = fmax(*squared_radius, score.squares);
    double roundings = (double)(points->columns + point->end - point->start + 2);
    return point->sign * score.sum - roundings * (DBL_EPSILON * score.size + DBL_MIN);
}

static double rounded(double value, int digits) {
    struct number_text text = number_format_rounded(value, digits);
    return number_parse(text.text, strlen(text.text), '.', &value) ? value : NAN;
}

/* Writes the weights in raw units, to so many digits. Returns a lower bound on the signed scores,
 * or 0 if there is no positive one. */
static double try_plane(const struct points *points, const double *weights, int digits,
                        double *plane, double *squared_radius) {
    const size_t features = points_features(points);
    double bias = weights[features], least = INFINITY;
    for (size_t j = 0; j < features; j++) {
        plane[j] = rounded(weights[j] * points->scale[j], digits);
        bias -= plane[j] * points->shift[j];
    }
    plane[features] = rounded(bias, digits);
    for (size_t row = 0; row < points->count; row++) {
        double score = least_score(points, row, plane, squared_radius);
        if (!(score > 0))
            return 0;
        least = MIN(least, score);
    }
    return least;
}

void prove_hyperplane(const struct points *points, const double *weights, struct verdict *verdict) {
    enum { FEW_DIGITS = 6, ALL_DIGITS = 17 };
    const size_t features = points_features(points);
    double *plane = verdict->plane, length = 0, squared_radius = 0;
    /* Short weights are easier to check by hand. A search leaves scores of about 0.5 to 1. */
    double least = try_plane(points, weights, FEW_DIGITS, plane, &squared_radius);
    if (least < 0.49)
        least = try_plane(points, weights, ALL_DIGITS, plane, &squared_radius);
    if (least == 0)
        return;
    for (size_t j = 0; j < features; j++)
        length = hypot(length, plane[j]);
    /* Novikoff's bound takes the bias as the weight of a constant input. */
    verdict->radius = squared_radius >= DBL_MIN ? sqrt(squared_radius) : NAN;
    double ratio = verdict->radius * hypot(length, plane[features]) / least;
    verdict->mistake_bound = floor(ratio * ratio * (1 + 4 * DBL_EPSILON * (double)(features + 2)));
    verdict->margin = least / length;
    verdict->answer = ANSWER_YES;
}

/* A sum that keeps what rounding drops (Ogita, Rump and Oishi, 2005). */
struct fine_sum {
    double high, low;
};

static void add_product(struct fine_sum *sum, double a, double b) {
    double product = a * b, total = sum->high + product, taken = total - sum->high;
    sum->low += (sum->high - (total - taken)) + (product - taken) + fma(a, b, -product);
    sum->high = total;
}

/* What a witness's rows hold in one feature. The extremes are per class. */
struct balance {
    struct fine_sum difference;
    double size, low[2], high[2];
};

static struct balance *balances_of(const struct points *points, const struct witness_row *rows,
                                   size_t count) {
    const size_t size = points_features(points) + 1;
    struct balance *balances = allocate(size, sizeof *balances);
    double *x = allocate(size, sizeof *x);
    if (!balances || !x) {
        free(balances);
        free(x);
        return nullptr;
    }
    for (size_t j = 0; j < size; j++)
        balances[j] = (struct balance){.low = {INFINITY, INFINITY}, .high = {-INFINITY, -INFINITY}};
    for (size_t i = 0; i < count; i++) {
        const bool side = rows[i].point.sign > 0;
        point_spread(points, rows[i].row, x);
        for (size_t j = 0; j < size; j++) {
            add_product(&balances[j].difference, rows[i].point.sign * rows[i].weight, x[j]);
            balances[j].size += fabs(rows[i].weight * x[j]);
            balances[j].low[side] = MIN(balances[j].low[side], x[j]);
            balances[j].high[side] = MAX(balances[j].high[side], x[j]);
        }
    }
    free(x);
    return balances;
}

static double difference_of(const struct balance *balance) {
    return balance->difference.high + balance->difference.low;
}

bool witness_sum(const struct points *points, const struct witness_row *rows, size_t count,
                 double *sum) {
    const size_t features = points_features(points);
    struct balance *balances = balances_of(points, rows, count);
    if (!balances)
        return false;
    sum[features] = difference_of(&balances[features]);
    for (size_t j = 0; j < features; j++)
        sum[j] =
            (difference_of(&balances[j]) - points->shift[j] * sum[features]) * points->scale[j];
    free(balances);
    return true;
}

static double largest_gap(const struct points *points, const struct balance *balances) {
    double gap = 0;
    for (const struct balance *in = balances; in <= balances + points_features(points); in++) {
        /* However near the means are, they differ if one feature parts the two sets of rows. */
        bool parted = in->high[0] < in->low[1] || in->high[1] < in->low[0];
        if (!isfinite(in->size) || (points->with_bias && parted))
            return INFINITY;
        if (in->size > 0)
            gap = fmax(gap, fabs(difference_of(in)) / in->size);
    }
    return gap;
}

/* Keeps the rows that weigh more than `least`. Their weights then sum to 1 in each class or,
 * without a bias, in all. */
static size_t keep_rows(const struct points *points, const struct witness_row *rows, size_t count,
                        double least, struct witness_row *kept) {
    struct fine_sum totals[2] = {};
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        if (rows[i].weight > least) {
            kept[size++] = rows[i];
            add_product(&totals[points->with_bias && rows[i].point.sign > 0], rows[i].weight, 1);
        }
    for (size_t i = 0; i < size; i++) {
        struct fine_sum total = totals[points->with_bias && kept[i].point.sign > 0];
        kept[i].weight /= total.high + total.low;
    }
    return size;
}

bool prove_witness(const struct points *points, const struct witness_row *rows, size_t count,
                   struct verdict *verdict) {
    /* A weight that should be 0 comes out as noise, but a tiny weight on a huge row is real. */
    static const double negligible[] = {1e-11, 1e-15, 1e-24, 0};
    double heaviest = 0;
    for (size_t i = 0; i < count; i++)
        heaviest = fmax(heaviest, rows[i].weight);
    for (size_t i = 0; i < COUNT_OF(negligible) && verdict->answer == ANSWER_OPEN; i++) {
        verdict->witness.size = 0;
        struct witness_row *kept = buffer_extend(&verdict->witness, count * sizeof *kept);
        if (!kept)
            return false;
        size_t size = keep_rows(points, rows, count, heaviest * negligible[i], kept);
        verdict->witness.size = size * sizeof *kept;
        struct balance *balances = balances_of(points, kept, size);
        if (!balances)
            return false;
        verdict->gap = largest_gap(points, balances);
        if (size && verdict->gap <= most_gap)
            verdict->answer = ANSWER_NO;
        free(balances);
    }
    return true;
}
