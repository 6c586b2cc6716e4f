#include "learn/lbfgs.h"

#include "base/memory.h"
#include "simd/simd.h"

#include <math.h>

enum { MOST_PAIRS = 24, MOST_FAILURES = 24 };
enum { POINT, TRIAL, GRADIENT, DIRECTION, FIRST_PAIR };

struct header {
    double started, pairs, failures;
    double value, slope, step; /* at the point, and along the direction */
    double scale;              /* of the preconditioner, as the last pair measured it */
    double curvatures[MOST_PAIRS];
};

static size_t kept_pairs(size_t size) {
    return size <= 1 << 13 ? MOST_PAIRS : 6;
}

size_t lbfgs_memory_size(size_t size) {
    return sizeof(struct header) / sizeof(double) + (FIRST_PAIR + 2 * kept_pairs(size)) * size;
}

static struct header *header_of(const struct lbfgs *lbfgs) {
    return (struct header *)lbfgs->memory;
}

static double *vector(const struct lbfgs *lbfgs, size_t index) {
    return (double *)(header_of(lbfgs) + 1) + index * lbfgs->size;
}

/* The memory may come from a file. */
static size_t pairs_met(const struct lbfgs *lbfgs) {
    return (size_t)fmin(fmax(header_of(lbfgs)->pairs, 0), 1e9);
}

double *lbfgs_trial(const struct lbfgs *lbfgs) {
    return vector(lbfgs, TRIAL);
}

double *lbfgs_point(const struct lbfgs *lbfgs) {
    return vector(lbfgs, POINT);
}

static size_t l1_count(const struct lbfgs *lbfgs) {
    return lbfgs->l1 > 0 ? lbfgs->penalised : 0;
}

/* The slope in one variable, on the side where the penalised function falls; 0 if on neither. */
static double steepest(const struct lbfgs *lbfgs, double x, double gradient) {
    if (x != 0)
        return gradient + copysign(lbfgs->l1, x);
    return copysign(fmax(fabs(gradient) - lbfgs->l1, 0), gradient);
}

/* A penalised variable stops at 0 rather than cross it. */
static void place_trial(const struct lbfgs *lbfgs) {
    const double *point = vector(lbfgs, POINT), *direction = vector(lbfgs, DIRECTION);
    double *trial = vector(lbfgs, TRIAL), step = header_of(lbfgs)->step;
    for (size_t i = 0; i < lbfgs->size; i++)
        trial[i] = point[i] + step * direction[i];
    for (size_t i = 0; i < l1_count(lbfgs); i++)
        trial[i] = trial[i] * point[i] < 0 ? 0 : trial[i];
}

/* Near the optimum, rounding hides a fall in the value. But a convex function that is still
 * falling at the end of a step has fallen all along it. */
static bool has_fallen(const struct lbfgs *lbfgs, double value, const double *gradient) {
    const struct header *header = header_of(lbfgs);
    if (value <= header->value + 1e-4 * header->step * header->slope)
        return true;
    const double *point = vector(lbfgs, POINT), *trial = vector(lbfgs, TRIAL);
    double slope = 0;
    for (size_t i = 0; i < lbfgs->size; i++)
        slope += (trial[i] - point[i]) * gradient[i];
    for (size_t i = 0; i < l1_count(lbfgs); i++)
        slope += (trial[i] - point[i]) * copysign(lbfgs->l1, trial[i] != 0 ? trial[i] : point[i]);
    return isfinite(value) && slope <= 0;
}

/* To the bottom of the parabola through what is known. */
static void shorten_step(const struct lbfgs *lbfgs, double value) {
    struct header *header = header_of(lbfgs);
    const double expected = -header->slope * header->step;
    header->step *= fmin(fmax(expected / (2 * (value - header->value + expected)), 0.02), 0.5);
    header->failures++;
    place_trial(lbfgs);
}

static void remember_pair(const struct lbfgs *lbfgs, const double *gradient) {
    const struct simd *simd = simd_choose(true);
    struct header *header = header_of(lbfgs);
    const size_t size = lbfgs->size, place = pairs_met(lbfgs) % kept_pairs(size);
    const double *point = vector(lbfgs, POINT), *trial = vector(lbfgs, TRIAL);
    double *step = vector(lbfgs, DIRECTION), *change = vector(lbfgs, GRADIENT);
    for (size_t i = 0; i < size; i++) {
        step[i] = trial[i] - point[i];
        change[i] = gradient[i] - change[i];
    }
    for (size_t i = 0; i < l1_count(lbfgs); i++)
        change[i] = step[i] == 0 ? 0 : change[i];
    const double curvature = simd->dot(step, change, size);
    if (!(curvature > 0))
        return;
    memcpy(vector(lbfgs, FIRST_PAIR + 2 * place), step, size * sizeof *step);
    const double *kept =
        memcpy(vector(lbfgs, FIRST_PAIR + 2 * place + 1), change, size * sizeof *change);
    lbfgs->precondition(lbfgs->context, change);
    header->curvatures[place] = curvature;
    header->scale = curvature / simd->dot(kept, change, size);
    header->pairs++;
}

/* The two-loop recursion, which multiplies by the inverse of the Hessian that the pairs imply. */
static void divide_by_hessian(const struct lbfgs *lbfgs, double *direction) {
    const struct simd *simd = simd_choose(true);
    const struct header *header = header_of(lbfgs);
    const size_t size = lbfgs->size, kept = kept_pairs(size), met = pairs_met(lbfgs);
    const size_t oldest = met - MIN(met, kept);
    double shares[MOST_PAIRS] = {};
    for (size_t n = met; n-- > oldest;) {
        const double *step = vector(lbfgs, FIRST_PAIR + 2 * (n % kept));
        shares[n % kept] = simd->dot(step, direction, size) / header->curvatures[n % kept];
        simd->add_scaled(direction, -shares[n % kept], step + size, size);
    }
    lbfgs->precondition(lbfgs->context, direction);
    for (size_t i = 0; i < size; i++)
        direction[i] *= header->scale;
    for (size_t n = oldest; n < met; n++) {
        const double *step = vector(lbfgs, FIRST_PAIR + 2 * (n % kept));
        const double back = simd->dot(step + size, direction, size) / header->curvatures[n % kept];
        simd->add_scaled(direction, shares[n % kept] - back, step, size);
    }
}

static void choose_direction(const struct lbfgs *lbfgs, double *gradient) {
    const double *point = vector(lbfgs, POINT);
    double *direction = vector(lbfgs, DIRECTION);
    for (size_t i = 0; i < l1_count(lbfgs); i++)
        gradient[i] = steepest(lbfgs, point[i], gradient[i]);
    for (size_t i = 0; i < lbfgs->size; i++)
        direction[i] = -gradient[i];
    divide_by_hessian(lbfgs, direction);
    for (size_t i = 0; i < l1_count(lbfgs); i++)
        direction[i] = point[i] == 0 && direction[i] * gradient[i] >= 0 ? 0 : direction[i];
    header_of(lbfgs)->slope = simd_choose(true)->dot(gradient, direction, lbfgs->size);
}

struct lbfgs_outlook lbfgs_step(const struct lbfgs *lbfgs, double value, double *gradient) {
    struct header *header = header_of(lbfgs);
    const double *trial = vector(lbfgs, TRIAL);
    for (size_t i = 0; i < l1_count(lbfgs); i++)
        value += lbfgs->l1 * fabs(trial[i]);
    if (header->started != 0 && !has_fallen(lbfgs, value, gradient)) {
        shorten_step(lbfgs, value);
        /* Past that, rounding leaves nothing to gain. */
        return (struct lbfgs_outlook){header->failures < MOST_FAILURES ? INFINITY : 0, 0, SIZE_MAX};
    }
    const double fall = header->started != 0 ? header->value - value : 0;
    if (header->started != 0)
        remember_pair(lbfgs, gradient);
    else
        header->scale = lbfgs->first_step;
    header->started = header->step = 1;
    header->failures = 0;
    header->value = value;
    memcpy(vector(lbfgs, POINT), trial, lbfgs->size * sizeof *trial);
    memcpy(vector(lbfgs, GRADIENT), gradient, lbfgs->size * sizeof *gradient);
    choose_direction(lbfgs, gradient);
    place_trial(lbfgs);
    return (struct lbfgs_outlook){-header->slope / 2, fall, pairs_met(lbfgs)};
}
