/* Each trial takes a row, the next row and a far row, all of one class, and asks each column which
 * of the two is closer. Votes need no scale, and no wild value can sway them. */
#include "data/neighbours.h"

#include "base/keymap.h"
#include "base/random.h"

#include <math.h>

enum { LEAST_UNITS = 30, MOST_TRIALS = 768, MOST_LABEL_TRIALS = 1 << 15, MOST_VOTERS = 128 };
enum { FEW_VALUES = 8, ATTEMPTS = 16 };
enum { OWN, NEXT, FAR, SIDES };

/* On noise, a model with hidden layers begins to gain where the next row is the closer one this
 * often: in most columns together, or in two columns on their own. */
static const double telling_share = 0.75, telling_column_share = 0.8;

struct trials {
    size_t count, voters;
    uint32_t rows[MOST_TRIALS][SIDES]; /* places in `sampled` */
    struct keymap sampled;             /* the rows' numbers */
    uint8_t *chosen;
    double *values; /* `voters` for each sampled row */
};

struct votes {
    double near, far;
};

/* About a block away: likeness that reaches further is not removed by cutting blocks. */
static size_t far_from(size_t place, size_t count, struct random *random) {
    const size_t least = MAX(count / 20, 3), gap = least + random_below(random, count / 6 + 1);
    const bool back = place + gap >= count || (place >= gap && random_bits(random) % 2);
    return back ? place - gap : place + gap;
}

static bool beyond_chance(struct votes votes, double deviations) {
    return votes.near - votes.far > deviations * sqrt(votes.near + votes.far);
}

static bool labels_run(const struct split_units *units, struct random *random) {
    struct votes votes = {};
    for (size_t i = 0; i + 1 < units->live; i += units->live / MOST_LABEL_TRIALS + 1) {
        const uint32_t own = unit_at(units, i)->label, next = unit_at(units, i + 1)->label,
                       far = unit_at(units, far_from(i, units->live, random))->label;
        votes.near += own == next && own != far;
        votes.far += own != next && own == far;
    }
    return beyond_chance(votes, 2);
}

static bool draw_trials(const struct split_units *units, struct random *random,
                        struct trials *trials) {
    const size_t pairs = units->live - 1, wanted = MIN(pairs, MOST_TRIALS);
    for (size_t i = 0; i < wanted; i++) {
        const size_t first = i * pairs / wanted, end = (i + 1) * pairs / wanted;
        const size_t place = first + random_below(random, end - first);
        const struct unit *sides[] = {unit_at(units, place), unit_at(units, place + 1), nullptr};
        for (size_t attempt = 0; attempt < ATTEMPTS && !sides[FAR]; attempt++) {
            const struct unit *far = unit_at(units, far_from(place, units->live, random));
            sides[FAR] = far->label == sides[OWN]->label ? far : nullptr;
        }
        if (!sides[FAR] || sides[NEXT]->label != sides[OWN]->label)
            continue;
        for (size_t side = 0; side < SIDES; side++) {
            const size_t sampled = keymap_add(&trials->sampled, sides[side]->first);
            if (sampled == NONE)
                return false;
            trials->rows[trials->count][side] = (uint32_t)sampled;
            trials->chosen[sides[side]->first] = 1;
        }
        trials->count++;
    }
    return true;
}

/* Of many dense columns an even sample votes. Sparse ones are summed into as many. */
static percep_status gather(void *context, size_t worker, const struct rows *rows,
                            percep_error *error) {
    const struct trials *trials = context;
    const struct block *block = rows->block;
    const void *source = PART(block, PART_VALUES, void);
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = rows->index[i], start = block_start(block, row);
        const size_t place = keymap_find(&trials->sampled, (uint32_t)block_row_number(block, row));
        double *values = trials->values + place * trials->voters;
        for (size_t j = 0; block->columns && j < trials->voters; j++)
            values[j] = value_get(source, block->type, start + j * block->columns / trials->voters);
        for (size_t at = start; !block->columns && at < block_start(block, row + 1); at++)
            values[block_index(block, at) % trials->voters] += value_get(source, block->type, at);
    }
    return PERCEP_OK;
}

static double value_of(const struct trials *trials, size_t trial, size_t side, size_t voter) {
    return trials->values[trials->rows[trial][side] * trials->voters + voter];
}

/* Sorting a table brings equal codes and close values of its key together, and leaks nothing. */
static bool may_vote(const struct trials *trials, size_t voter) {
    uint64_t seen = 0, bits = 0;
    size_t rises = 0, falls = 0;
    for (size_t i = 0; i < trials->count; i++) {
        const double own = value_of(trials, i, OWN, voter), next = value_of(trials, i, NEXT, voter);
        memcpy(&bits, &own, sizeof bits);
        seen |= (uint64_t)1 << (random_scramble(bits) % 64);
        rises += next > own;
        falls += next < own;
    }
    return __builtin_popcountll(seen) > FEW_VALUES && 6 * MIN(rises, falls) > rises + falls;
}

static bool reaches(struct votes votes, double share) {
    const double count = votes.near + votes.far;
    return beyond_chance(votes, 4) &&
           votes.near > share * count + sqrt(share * (1 - share) * count);
}

static bool count_votes(const struct trials *trials) {
    int leads[MOST_TRIALS] = {};
    size_t telling_columns = 0;
    for (size_t voter = 0; voter < trials->voters; voter++) {
        struct votes votes = {};
        for (size_t i = may_vote(trials, voter) ? 0 : trials->count; i < trials->count; i++) {
            const double own = value_of(trials, i, OWN, voter),
                         near = fabs(value_of(trials, i, NEXT, voter) - own),
                         far = fabs(value_of(trials, i, FAR, voter) - own);
            votes.near += near < far;
            votes.far += far < near;
            leads[i] += (near < far) - (far < near);
        }
        telling_columns += reaches(votes, telling_column_share);
    }
    struct votes rows = {};
    for (size_t i = 0; i < trials->count; i++) {
        rows.near += leads[i] > 0 ? 1 : leads[i] ? 0 : 0.5;
        rows.far += leads[i] < 0 ? 1 : leads[i] ? 0 : 0.5;
    }
    return telling_columns >= 2 || reaches(rows, telling_share);
}

percep_status neighbours_are_alike(const struct split_units *units, struct view view,
                                   const percep_options *options, bool *alike,
                                   percep_error *error) {
    const percep_data *data = view.data;
    /* Not from the seed: how a table is cut should not depend on it. */
    struct random random = {};
    *alike = false;
    if (units->live < LEAST_UNITS || !data->schema.numbers || !labels_run(units, &random))
        return PERCEP_OK;
    struct trials trials = {.voters = MIN(data->schema.numbers, MOST_VOTERS)};
    const bool ready = NEW(trials.chosen, data->rows) && draw_trials(units, &random, &trials) &&
                       NEW(trials.values, trials.sampled.size * trials.voters);
    struct scan scan =
        scan_plan((struct view){data, trials.chosen, trials.sampled.size}, options, "profiling", 0);
    scan.context = &trials;
    scan.work = gather;
    percep_status status = ready ? scan_run(&scan, error) : fail_memory(error);
    *alike = status == PERCEP_OK && count_votes(&trials);
    keymap_free(&trials.sampled);
    free(trials.chosen);
    free(trials.values);
    return status;
}
