#include "data/split.h"

#include "data/neighbours.h"

/* Stretches of the rows, which the intervals of blocked folds take to be independent. */
enum { LEAST_CLUSTERS = 20 };

struct dealing {
    struct split *split;
    struct split_units units;
    size_t classes;
    double first_share;       /* 0 for equal folds */
    uint32_t *fold, *cluster; /* per unit */
    size_t *order;
    double *held; /* rows in each fold: per class, then in all */
};

/* Each unit goes to the fold that is furthest from its share of that unit's class. */
static uint32_t deal(const struct dealing *dealing, const struct unit *unit) {
    const size_t folds = dealing->split->folds;
    double *of_class = dealing->held + unit->label * folds,
           *in_all = dealing->held + dealing->classes * folds;
    double least = 0;
    uint32_t best = 0;
    for (uint32_t fold = 0; fold < folds; fold++) {
        double load = of_class[fold] + 1e-10 * in_all[fold];
        if (dealing->first_share > 0)
            load = (load + unit->rows / 2.0) /
                   (fold ? 1 - dealing->first_share : dealing->first_share);
        if (!fold || load < least) {
            least = load;
            best = fold;
        }
    }
    of_class[best] += unit->rows;
    in_all[best] += unit->rows;
    return best;
}

static percep_status shuffle(struct dealing *dealing, struct random random, percep_error *error) {
    enum { AHEAD = 16 };
    const struct split_units *units = &dealing->units;
    TRY(need_memory(NEW(dealing->held, (dealing->classes + 1) * dealing->split->folds) &&
                        NEW(dealing->order, units->count),
                    error));
    random_order(&random, dealing->order, units->count);
    for (size_t i = 0; i < units->count; i++) {
        const size_t unit = dealing->order[i];
        __builtin_prefetch(&units->of[dealing->order[MIN(i + AHEAD, units->count - 1)]]);
        if (units->of[unit].rows)
            dealing->fold[unit] = deal(dealing, &units->of[unit]);
    }
    return PERCEP_OK;
}

/* Cuts the sequence, or each class's part of it, into `blocks`. `held` gets the rows of each class
 * in each block. */
static void cut(const struct dealing *dealing, size_t blocks, const double *totals,
                double *before) {
    const struct split_units *units = &dealing->units;
    const size_t parts = divide_up(LEAST_CLUSTERS, blocks);
    memset(dealing->held, 0, dealing->classes * blocks * sizeof(double));
    double along = 0;
    for (size_t i = 0; i < units->live; i++) {
        const struct unit *unit = unit_at(units, i);
        const size_t line = dealing->split->method.by_class ? unit->label : dealing->classes;
        const bool same_time =
            i && units->times && line == dealing->classes &&
            units->times[unit->first] == units->times[unit_at(units, i - 1)->first];
        if (!same_time)
            along = (before[line] + unit->rows / 2.0) / totals[line];
        before[line] += unit->rows;
        const size_t cluster = (size_t)(along * (double)(blocks * parts));
        const size_t block =
            dealing->first_share > 0 ? along < 1 - dealing->first_share : cluster / parts;
        dealing->fold[units->sequence[i]] = (uint32_t)block;
        dealing->cluster[units->sequence[i]] = (uint32_t)cluster;
        dealing->held[unit->label * blocks + block] += unit->rows;
    }
}

/* Whether some class lies so much in one block that the others would hardly learn it. */
static bool lopsided(const struct dealing *dealing, size_t blocks, const double *totals) {
    for (size_t cell = 0; cell < dealing->classes * blocks; cell++) {
        const double fair = dealing->first_share == 0 ? 1 / (double)blocks
                            : cell % blocks           ? 1 - dealing->first_share
                                                      : dealing->first_share;
        const double total = totals[cell / blocks];
        if (total >= (double)blocks && dealing->held[cell] > (fair + 0.4 * (1 - fair)) * total)
            return true;
    }
    return false;
}

/* A large group, or many rows of one time, can leave a block empty. */
static void number_blocks(const struct dealing *dealing, size_t blocks) {
    const struct split_units *units = &dealing->units;
    const bool forward = dealing->split->method.kind == SPLIT_FORWARD;
    size_t filled = 0;
    for (size_t block = 0; block < blocks; block++) {
        dealing->order[block] = filled;
        double rows = 0;
        for (size_t k = 0; k < dealing->classes; k++)
            rows += dealing->held[k * blocks + block];
        filled += rows > 0;
    }
    for (size_t i = 0; i < units->live; i++) {
        uint32_t *fold = &dealing->fold[units->sequence[i]];
        const uint32_t block = (uint32_t)dealing->order[*fold];
        *fold = !forward ? block : block ? block - 1 : FOLD_NEVER - 1;
    }
    dealing->split->folds = filled - (forward && filled);
}

static percep_status cut_blocks(struct dealing *dealing, percep_error *error) {
    struct split *split = dealing->split;
    const bool forward = split->method.kind == SPLIT_FORWARD;
    const size_t blocks = split->folds + (forward && dealing->first_share == 0);
    const size_t lines = dealing->classes + 1;
    TRY(need_memory(NEW(dealing->held, lines * (blocks + 2)) && NEW(dealing->order, blocks) &&
                        NEW(dealing->cluster, dealing->units.count),
                    error));
    double *totals = dealing->held + lines * blocks, *before = totals + lines;
    for (size_t i = 0; i < dealing->units.live; i++)
        totals[unit_at(&dealing->units, i)->label] += unit_at(&dealing->units, i)->rows;
    totals[dealing->classes] = (double)split->whole.rows;
    cut(dealing, blocks, totals, before);
    split->method.by_class = !forward && lopsided(dealing, blocks, totals);
    if (split->method.by_class)
        cut(dealing, blocks, totals, before);
    if (dealing->first_share == 0)
        number_blocks(dealing, blocks);
    return PERCEP_OK;
}

static percep_status choose_method(struct dealing *dealing, const percep_options *options,
                                   percep_error *error) {
    struct split_method *method = &dealing->split->method;
    *method = (struct split_method){
        .kind = options->split, .copies = dealing->units.copies, .units = dealing->units.live};
    if (method->kind != SPLIT_AUTO)
        return PERCEP_OK;
    if (!dealing->units.times)
        TRY(neighbours_are_alike(&dealing->units, dealing->split->whole, options, &method->alike,
                                 error));
    method->kind = dealing->units.times ? SPLIT_FORWARD
                   : method->alike      ? SPLIT_BLOCKS
                                        : SPLIT_SHUFFLE;
    return PERCEP_OK;
}

static percep_status deal_all(struct dealing *dealing, const percep_options *options,
                              struct random random, percep_error *error) {
    struct split *split = dealing->split;
    struct split_units *units = &dealing->units;
    const size_t rows = split->whole.data->rows;
    TRY(units_find(units, split->whole, options, error));
    TRY(choose_method(dealing, options, error));
    if (dealing->first_share == 0)
        split->folds = MAX(MIN(split->folds, units->live), 1);
    TRY(need_memory(NEW(dealing->fold, units->count), error));
    TRY(split->method.kind == SPLIT_SHUFFLE ? shuffle(dealing, random, error)
                                            : cut_blocks(dealing, error));
    if (dealing->cluster || units->copies)
        TRY(need_memory(NEW(split->cluster, rows), error));
    split->fold = units->of_row;
    units->of_row = nullptr;
    for (size_t row = 0; row < rows; row++) {
        if (!split->fold[row])
            continue;
        const uint32_t unit = split->fold[row] - 1;
        split->fold[row] = dealing->fold[unit] + 1;
        if (split->cluster)
            split->cluster[row] = dealing->cluster ? dealing->cluster[unit] : unit;
    }
    return PERCEP_OK;
}

static percep_status divide(struct split *split, const percep_options *options, double first_share,
                            struct random random, percep_error *error) {
    struct dealing dealing = {.split = split,
                              .classes = split->whole.data->schema.classes.size,
                              .first_share = first_share};
    percep_status status = deal_all(&dealing, options, random, error);
    units_free(&dealing.units);
    free(dealing.fold);
    free(dealing.cluster);
    free(dealing.order);
    free(dealing.held);
    return status;
}

percep_status split_folds(struct split *split, struct view view, const percep_options *options,
                          size_t folds, struct random random, percep_error *error) {
    *split = (struct split){.whole = view, .folds = folds};
    TRY(divide(split, options, 0, random, error));
    split->only_earlier = split->method.kind == SPLIT_FORWARD;
    return PERCEP_OK;
}

percep_status split_share(struct split *split, struct view view, const percep_options *options,
                          double share, struct random random, percep_error *error) {
    *split = (struct split){.whole = view, .folds = 2};
    return divide(split, options, share, random, error);
}

percep_status split_view(const struct split *split, size_t fold, bool inside, struct view *view,
                         percep_error *error) {
    const percep_data *data = split->whole.data;
    uint8_t *restrict chosen = allocate(data->rows, 1);
    *view = (struct view){data, chosen, 0};
    TRY(need_memory(chosen, error));
    const uint32_t own = (uint32_t)fold + 1, *restrict folds = split->fold;
    const uint32_t end = inside || !split->only_earlier ? FOLD_NEVER : own;
    size_t count = 0;
    for (size_t row = 0, rows = data->rows; row < rows; row++) {
        chosen[row] = (folds[row] != 0) & ((folds[row] == own) == inside) &
                      ((folds[row] < end) | (folds[row] == FOLD_NEVER));
        count += chosen[row];
    }
    view->rows = count;
    return PERCEP_OK;
}

void split_tell(const struct split *split, const percep_listener *listener) {
    const size_t copies = split->method.copies;
    if (split->method.alike)
        notify(listener,
               "neighbouring rows are alike, as in time order or in runs from one subject, so rows "
               "are held out in blocks; --group, --time or --split says how to cut them instead");
    if (copies)
        notify(listener,
               "%zu row%s an earlier one, and no such copies are split between training and "
               "testing",
               copies, copies == 1 ? " repeats" : "s repeat");
}

void view_free(struct view *view) {
    free((void *)view->chosen);
    view->chosen = nullptr;
}

void split_free(struct split *split) {
    free(split->fold);
    free(split->cluster);
    split->fold = split->cluster = nullptr;
}
