#include "metrics/interval.h"

#include <math.h>

static const double normal_quantile = 1.959963984540054;
static const double least_variance = 1e-24; /* any less is rounding */
enum { LEAST_FREEDOM = 4 };

/* A variance that a few batches dominate is itself uncertain, so the degrees of freedom follow from
 * the fourth moment, as in Satterthwaite's approximation. */
void estimate_jackknife(struct estimate *estimate, const double *left_out, size_t count) {
    double n = 0, sum = 0, squares = 0, fourths = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(left_out[i])) {
            n++;
            sum += left_out[i] - estimate->value;
        }
    for (size_t i = 0; i < count; i++)
        if (!isnan(left_out[i])) {
            double gap = left_out[i] - estimate->value - sum / n;
            squares += gap * gap;
            fourths += gap * gap * gap * gap;
        }
    estimate->variance = n > 1 ? (n - 1) / n * squares : 0;
    estimate->freedom = n - 1;
    if (estimate->variance > least_variance && fourths * n > squares * squares)
        estimate->freedom =
            fmin(n - 1, fmax(LEAST_FREEDOM, 2 / (fourths / (squares * squares) - 1 / n)));
}

/* Fisher's expansion, which is within 0.1% from 4 degrees of freedom. */
double t_quantile(double freedom) {
    static const double few[] = {12.706, 12.706, 4.303, 3.182};
    if (freedom < LEAST_FREEDOM)
        return few[(size_t)fmax(0, freedom)];
    double v = freedom;
    return normal_quantile + (2.37227 + (2.82250 + (2.55585 + 1.58953 / v) / v) / v) / v;
}

/* Wilson's interval, on as many independent rows as would give this variance (Korn and Graubard,
 * 1998). Unlike value +- 2 errors, it stays honest near 0 and 1. */
void estimate_interval(const struct estimate *estimate, double *low, double *high) {
    double p = estimate->value, n = estimate->rows, z = normal_quantile;
    if (estimate->variance > least_variance && p > 0 && p < 1) {
        z = t_quantile(estimate->freedom);
        n = p * (1 - p) / estimate->variance;
    }
    n /= 1 + estimate->excess;
    double centre = (p + z * z / (2 * n)) / (1 + z * z / n);
    double half = z * sqrt(p * (1 - p) / n + z * z / (4 * n * n)) / (1 + z * z / n);
    *low = isnan(p) ? NAN : fmax(0, fmin(p, centre - half));
    *high = isnan(p) ? NAN : fmin(1, fmax(p, centre + half));
}

/* Losses are skewed, so the interval is even in their logarithm. A few bad misses make up most of a
 * small loss, and the rows may happen to have none: the upper end allows for one more, as Fay and
 * Feuer's (1997) does. */
void estimate_loss_interval(const struct estimate *estimate, double miss, double *low,
                            double *high) {
    const double t = t_quantile(estimate->freedom), one_more = miss / estimate->rows;
    const double value = estimate->value, variance = estimate->variance * (1 + estimate->excess);
    *low = value > 0 ? value * exp(-t * sqrt(variance) / value) : value;
    *high = (value + one_more) *
            exp(fmin(t * sqrt(variance + one_more * one_more) / (value + one_more), 3));
}

void estimate_even_interval(const struct estimate *estimate, double *low, double *high) {
    const double half =
        t_quantile(estimate->freedom) * sqrt(estimate->variance * (1 + estimate->excess));
    *low = estimate->value - half;
    *high = estimate->value + half;
}
