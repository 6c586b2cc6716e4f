/* For whatever shapes a model. The C library's versions round differently from one processor to the
 * next, and these do not. They are good to a few units in the last place. */
#pragma once

/* `x` is taken to lie between -200 and 200. */
double portable_exp(double x);
double portable_log(double x);
/* log(1 + e^x), for any x. */
double softplus(double x);

static inline double sigmoid(double x) {
    return 1 / (1 + portable_exp(-x));
}
