/* Goldfarb and Idnani's dual active-set method (1983), for the shortest w with z.w >= 1.
 *
 * w is always a positive combination of some independent points, the active ones, and scores
 * exactly 1 on each. A point that scores less is brought in. If it cannot be, it is a negative
 * combination of the active points, and together they are a witness. */
#include "separability/search.h"

#include "separability/basis.h"

#include <math.h>

struct search {
    const struct points *points;
    double noise; /* a share of a sum of points that counts as nothing */
    size_t steps;
    double *weights;
    struct basis basis;

    /* Per active point. */
    struct member {
        size_t row;
        double multiplier, length;
    } *members;
    double *multiples; /* that make up the point at hand */
    struct witness_row *witness;

    bool *active; /* per point */
    /* Steps look only at a pool of the worst points, which a pass over all of them renews. */
    size_t pool_size;
    struct candidate {
        size_t row;
        double score;
    } *pool;
};

static void renew_pool(struct search *search) {
    for (size_t row = 0, scratch = 0; row < search->points->count; row++) {
        double score =
            search->active[row] ? INFINITY : point_dot(search->points, row, search->weights);
        if (row == scratch || score < search->pool[scratch].score)
            search->pool[scratch] = (struct candidate){row, score};
        scratch = scratch + 1 < search->pool_size ? scratch + 1 : 0;
    }
}

/* NONE if all score enough. Any margin is a proof, so a long search settles for half the best. */
static size_t worst_in_pool(const struct search *search) {
    struct candidate worst = {NONE, search->steps < 200 ? 0.999 : 0.5};
    for (size_t i = 0; i < search->pool_size; i++) {
        size_t row = search->pool[i].row;
        if (search->active[row])
            continue;
        double score = point_dot(search->points, row, search->weights);
        if (score < worst.score)
            worst = (struct candidate){row, score};
    }
    return worst.row;
}

/* The first active point whose multiplier a step would use up, or NONE. Shortens the step to it. */
static size_t first_to_leave(const struct search *search, double nothing, double *step) {
    size_t leaving = NONE;
    for (size_t k = 0; k < search->basis.count; k++) {
        const struct member *member = &search->members[k];
        double multiple = search->multiples[k];
        if (multiple * member->length > nothing && member->multiplier / multiple < *step) {
            *step = member->multiplier / multiple;
            leaving = k;
        }
    }
    return leaving;
}

static void remove_member(struct search *search, size_t index) {
    search->active[search->members[index].row] = false;
    basis_remove(&search->basis, index);
    memmove(search->members + index, search->members + index + 1,
            (search->basis.count - index) * sizeof *search->members);
}

/* Makes the point active. False if no weights can score it and the active points all above 0. */
static bool bring_in(struct search *search, size_t row) {
    struct basis *basis = &search->basis;
    struct member joining = {row, 0, point_length(search->points, row)};
    memset(basis->outside, 0, basis->size * sizeof *basis->outside);
    point_add(search->points, row, 1, basis->outside);
    basis_split(basis);
    for (;;) {
        basis_solve(basis, search->multiples);
        double nothing = search->noise * joining.length;
        for (size_t k = 0; k < basis->count; k++)
            nothing += search->noise * fabs(search->multiples[k]) * search->members[k].length;
        double squares = vector_dot(basis->outside, basis->outside, basis->size);
        bool independent = basis->count < basis->most && sqrt(squares) > nothing;
        double shortfall = fmax(0, 1 - point_dot(search->points, row, search->weights));
        double step = independent ? shortfall / squares : INFINITY;
        size_t leaving = first_to_leave(search, independent ? 0 : nothing, &step);
        if (!isfinite(step))
            return false;

        if (independent)
            vector_add(search->weights, step, basis->outside, basis->size);
        for (size_t k = 0; k < basis->count; k++)
            search->members[k].multiplier =
                fmax(0, search->members[k].multiplier - step * search->multiples[k]);
        joining.multiplier += step;
        if (leaving == NONE)
            break;
        remove_member(search, leaving);
    }
    search->active[row] = true;
    search->members[basis->count] = joining;
    basis_add(basis);
    return true;
}

/* Iterative refinement takes the weights to their last digit, which the proof needs. */
static bool propose_witness(struct search *search, size_t row, struct verdict *verdict) {
    enum { REFINEMENTS = 4 };
    const struct points *points = search->points;
    const size_t count = search->basis.count;
    struct witness_row *witness = search->witness;
    for (size_t k = 0; k <= count; k++) {
        size_t member = k < count ? search->members[k].row : row;
        witness[k] = (struct witness_row){*point_at(points, member), member,
                                          k < count ? -search->multiples[k] : 1};
    }
    for (int i = 0; i < REFINEMENTS && verdict->answer == ANSWER_OPEN; i++) {
        if (!witness_sum(points, witness, count + 1, search->basis.outside))
            return false;
        basis_split(&search->basis);
        basis_solve(&search->basis, search->multiples);
        for (size_t k = 0; k < count; k++)
            witness[k].weight -= search->multiples[k];
        if (!prove_witness(points, witness, count + 1, verdict))
            return false;
    }
    return true;
}

static percep_status attempt(struct search *search, const percep_listener *listener,
                             struct verdict *verdict, percep_error *error) {
    /* In exact arithmetic the method ends, after a few steps per dimension. Rounding can loop. */
    const size_t most_steps = 1000 + 100 * search->basis.most;
    memset(search->weights, 0, search->basis.size * sizeof *search->weights);
    memset(search->active, 0, search->points->count * sizeof *search->active);
    search->basis.count = 0;
    for (search->steps = 0; search->steps < most_steps; search->steps++) {
        TRY(report_progress(listener, "searching", -1, error));
        size_t row = search->steps ? worst_in_pool(search) : NONE;
        if (row == NONE) {
            renew_pool(search);
            row = worst_in_pool(search);
        }
        if (row == NONE)
            break;
        if (!bring_in(search, row)) {
            TRY(need_memory(propose_witness(search, row, verdict), error));
            break;
        }
    }
    if (verdict->answer == ANSWER_OPEN)
        prove_hyperplane(search->points, search->weights, verdict);
    return PERCEP_OK;
}

percep_status search_exactly(const struct points *points, const percep_listener *listener,
                             struct verdict *verdict, percep_error *error) {
    /* What one attempt takes for noise, the next takes for a real difference between points. */
    static const double noises[] = {1e-13, 2e-15, 1e-16, 1e-18};
    const size_t size = points_features(points) + 1, most = points_rank(points);
    struct search search = {.points = points, .pool_size = MIN(points->count, 256 + 2 * most)};
    percep_status status =
        need_memory(basis_open(&search.basis, size, most) && NEW(search.weights, size) &&
                        NEW(search.members, most) && NEW(search.multiples, most) &&
                        NEW(search.witness, most + 1) && NEW(search.active, points->count) &&
                        NEW(search.pool, search.pool_size),
                    error);
    for (size_t i = 0; i < COUNT_OF(noises) && status == PERCEP_OK; i++) {
        search.noise = noises[i];
        if (verdict->answer == ANSWER_OPEN)
            status = attempt(&search, listener, verdict, error);
    }
    basis_close(&search.basis);
    free(search.weights);
    free(search.members);
    free(search.multiples);
    free(search.witness);
    free(search.active);
    free(search.pool);
    return status;
}
