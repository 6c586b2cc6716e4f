#include "evaluate/interval.h"

#include <math.h>

static const double normal_quantile = 1.959963984540054;

void estimate_jackknife(struct estimate *estimate, const double *left_out, size_t count) {
    double sum = 0, squares = 0;
    estimate->batches = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(left_out[i]))
            continue;
        estimate->batches++;
        sum += left_out[i] - estimate->value;
        squares += (left_out[i] - estimate->value) * (left_out[i] - estimate->value);
    }
    double n = (double)estimate->batches;
    estimate->variance = n > 1 ? (n - 1) / n * (squares - sum * sum / n) : 0;
}

/* Student's 97.5% quantile: Fisher's expansion, which is within 0.1% from 4 degrees of freedom. */
static double t_quantile(size_t freedom) {
    static const double few[] = {12.706, 12.706, 4.303, 3.182};
    if (freedom < COUNT_OF(few))
        return few[freedom];
    double v = (double)freedom;
    return normal_quantile + (2.37227 + (2.82250 + (2.55585 + 1.58953 / v) / v) / v) / v;
}

/* Wilson's interval, on as many independent rows as would give this variance (Korn and Graubard,
 * 1998). Unlike value +- 2 errors, it stays honest near 0 and 1. */
json_t *estimate_interval(const struct estimate *estimate) {
    double p = estimate->value, n = estimate->rows, z = normal_quantile;
    if (isnan(p))
        return json_null();
    if (!isnan(estimate->variance)) {
        z = t_quantile(estimate->batches ? estimate->batches - 1 : 0);
        if (estimate->variance > 1e-24 && p > 0 && p < 1)
            n = p * (1 - p) / estimate->variance;
    }
    double centre = (p + z * z / (2 * n)) / (1 + z * z / n);
    double half = z * sqrt(p * (1 - p) / n + z * z / (4 * n * n)) / (1 + z * z / n);
    return json_reals((double[]){fmax(0, fmin(p, centre - half)), fmin(1, fmax(p, centre + half))},
                      2);
}
