/* Hildreth's method, a perceptron that can take a step back, needs no matrix. It finds a hyperplane
 * when the margin is wide, as it mostly is with many features. When a few rows contradict each
 * other, their multipliers outgrow the rest, and an exact search of those rows finds the witness.
 */
#include "separability/sweep.h"

#include "base/random.h"
#include "separability/search.h"

#include <math.h>

enum { LEAST_SWEEPS = 10, MOST_SWEEPS = 1000, MOST_VALUES_VISITED = 500000000 };

struct sweeper {
    const struct points *points;
    double *weights;
    size_t *order;
    struct strain {
        size_t row;
        double multiplier, length;
    } *strains;
};

/* True if every point was on its own side when its turn came. */
static bool sweep(const struct sweeper *sweeper, size_t pass) {
    struct random random = random_stream(0, RANDOM_ORDER, pass);
    random_order(&random, sweeper->order, sweeper->points->count);
    bool clean = true;
    for (size_t i = 0; i < sweeper->points->count; i++) {
        struct strain *strain = &sweeper->strains[sweeper->order[i]];
        double score = point_dot(sweeper->points, strain->row, sweeper->weights);
        double squares = strain->length * strain->length;
        /* A point at the origin never moves the weights, but its multiplier must show it. */
        double step = squares > 0 ? fmax(-strain->multiplier, (1 - score) / squares) : 1;
        if (step != 0)
            point_add(sweeper->points, strain->row, step, sweeper->weights);
        strain->multiplier += step;
        clean &= score > 0;
    }
    return clean;
}

static double pull_of(const struct strain *strain) {
    return fmax(0, strain->multiplier * (strain->length > 0 ? strain->length : INFINITY));
}

static int hardest_first(const void *left, const void *right) {
    const struct strain *a = left, *b = right;
    if (pull_of(a) != pull_of(b))
        return pull_of(a) < pull_of(b) ? 1 : -1;
    return (a->row > b->row) - (a->row < b->row);
}

static percep_status search_hardest(const struct sweeper *sweeper, const percep_listener *listener,
                                    struct verdict *verdict, percep_error *error) {
    const struct points *points = sweeper->points;
    qsort(sweeper->strains, points->count, sizeof *sweeper->strains, hardest_first);
    struct points hardest = {.columns = points->columns, .with_bias = points->with_bias};
    bool ready = true;
    for (size_t i = 0; ready && i < QUICK_RANK; i++)
        ready = points_copy_row(&hardest, points, sweeper->strains[i].row);
    percep_status status = ready && points_finish(&hardest)
                               ? search_exactly(&hardest, listener, verdict, error)
                               : fail_memory(error);
    points_free(&hardest);
    /* A witness among some rows holds for all, but a hyperplane does not. */
    if (verdict->answer == ANSWER_YES)
        verdict->answer = ANSWER_OPEN;
    return status;
}

static percep_status run(const struct sweeper *sweeper, const percep_listener *listener,
                         struct verdict *verdict, percep_error *error) {
    const struct points *points = sweeper->points;
    size_t values =
        points->count * (points->columns + 1) + point_at(points, points->count - 1)->end;
    size_t sweeps = MIN(LEAST_SWEEPS + MOST_VALUES_VISITED / values, MOST_SWEEPS);
    for (size_t row = 0; row < points->count; row++)
        sweeper->strains[row] = (struct strain){row, 0, point_length(points, row)};
    for (size_t pass = 0; pass < sweeps; pass++) {
        TRY(report_progress(listener, "searching", -1, error));
        if (sweep(sweeper, pass))
            prove_hyperplane(points, sweeper->weights, verdict);
        if (verdict->answer == ANSWER_YES)
            return PERCEP_OK;
    }
    return search_hardest(sweeper, listener, verdict, error);
}

percep_status search_quickly(const struct points *points, const percep_listener *listener,
                             struct verdict *verdict, percep_error *error) {
    struct sweeper sweeper = {.points = points};
    bool ready = NEW(sweeper.weights, points_features(points) + 1) &&
                 NEW(sweeper.order, points->count) && NEW(sweeper.strains, points->count);
    percep_status status = ready ? run(&sweeper, listener, verdict, error) : fail_memory(error);
    free(sweeper.weights);
    free(sweeper.order);
    free(sweeper.strains);
    return status;
}
