#include "data/split.h"

/* A row, or a group of rows. */
struct unit {
    uint32_t rows, label, lead, fold;
};

struct dealing {
    struct split *split;
    struct unit *units;
    size_t *order;
    double *held; /* rows in each fold: per class, then in all */
    double first_share;
};

static percep_status note_rows(void *context, size_t worker, const struct rows *rows,
                               percep_error *error) {
    const struct dealing *dealing = context;
    const struct block *block = rows->block;
    struct split *split = dealing->split;
    for (size_t i = 0; i < rows->count; i++) {
        size_t row = rows->index[i];
        size_t number =
            block_has(block, PART_GROUPS) ? PART(block, PART_GROUPS, uint32_t)[row] : split->units;
        struct unit *unit = &dealing->units[number];
        split->units += !unit->rows++;
        split->fold[block_row_number(block, row)] = (uint32_t)number + 1;
        /* Boyer and Moore's vote finds the class of most of a group's rows. */
        uint32_t label = PART(block, PART_LABELS, uint32_t)[row];
        if (!unit->lead)
            unit->label = label;
        unit->lead = unit->label == label ? unit->lead + 1 : unit->lead - 1;
    }
    return PERCEP_OK;
}

/* Each unit goes to the fold that is furthest from its share of that unit's class. */
static void deal(const struct dealing *dealing, struct unit *unit, size_t classes) {
    const size_t folds = dealing->split->folds;
    double *of_class = dealing->held + unit->label * folds,
           *in_all = dealing->held + classes * folds;
    double least = 0;
    for (size_t fold = 0; fold < folds; fold++) {
        double load = of_class[fold] + 1e-10 * in_all[fold];
        if (dealing->first_share > 0)
            load = (load + unit->rows / 2.0) /
                   (fold ? 1 - dealing->first_share : dealing->first_share);
        if (!fold || load < least) {
            least = load;
            unit->fold = (uint32_t)fold;
        }
    }
    of_class[unit->fold] += unit->rows;
    in_all[unit->fold] += unit->rows;
}

static percep_status deal_all(struct dealing *dealing, struct random random, percep_error *error) {
    struct split *split = dealing->split;
    const percep_data *data = split->whole.data;
    size_t count = data->groups.size ? data->groups.size : split->whole.rows;
    size_t classes = data->schema.classes.size;
    if (data->rows >= UINT32_MAX)
        return fail(error, PERCEP_BAD_DATA, "folds can hold at most %u rows", UINT32_MAX - 1);
    TRY(need_memory(NEW(split->fold, data->rows) && NEW(dealing->units, count) &&
                        NEW(dealing->order, count),
                    error));
    struct scan scan = {.view = split->whole,
                        .context = dealing,
                        .commit = note_rows,
                        .workers = 1,
                        .piece_rows = 4096};
    TRY(scan_run(&scan, error));
    if (dealing->first_share == 0)
        split->folds = MAX(MIN(split->folds, split->units), 1);
    TRY(need_memory(NEW(dealing->held, (classes + 1) * split->folds), error));
    random_order(&random, dealing->order, count);
    for (size_t i = 0; i < count; i++)
        if (dealing->units[dealing->order[i]].rows)
            deal(dealing, &dealing->units[dealing->order[i]], classes);
    for (size_t row = 0; row < data->rows; row++)
        if (split->fold[row])
            split->fold[row] = dealing->units[split->fold[row] - 1].fold + 1;
    return PERCEP_OK;
}

static percep_status divide(struct split *split, double first_share, struct random random,
                            percep_error *error) {
    struct dealing dealing = {.split = split, .first_share = first_share};
    percep_status status = deal_all(&dealing, random, error);
    free(dealing.units);
    free(dealing.order);
    free(dealing.held);
    return status;
}

percep_status split_folds(struct split *split, struct view view, size_t folds, struct random random,
                          percep_error *error) {
    *split = (struct split){.whole = view, .folds = folds};
    return divide(split, 0, random, error);
}

percep_status split_share(struct split *split, struct view view, double share, struct random random,
                          percep_error *error) {
    *split = (struct split){.whole = view, .folds = 2};
    return divide(split, share, random, error);
}

percep_status split_view(const struct split *split, size_t fold, bool inside, struct view *view,
                         percep_error *error) {
    const percep_data *data = split->whole.data;
    uint8_t *chosen = allocate(data->rows, 1);
    *view = (struct view){data, chosen, 0};
    TRY(need_memory(chosen, error));
    for (size_t row = 0; row < data->rows; row++) {
        chosen[row] = split->fold[row] && (split->fold[row] == fold + 1) == inside;
        view->rows += chosen[row];
    }
    return PERCEP_OK;
}

void view_free(struct view *view) {
    free((void *)view->chosen);
    view->chosen = NULL;
}

void split_free(struct split *split) {
    free(split->fold);
    split->fold = NULL;
}
