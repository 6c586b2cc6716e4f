#include "data/units.h"

#include "base/sort.h"
#include "data/copies.h"
#include "data/times.h"

struct census {
    int32_t *labels;    /* per row */
    uint32_t *original; /* per row; see copies_find */
    uint32_t *of_row;
};

static percep_status note_rows(void *context, size_t worker, const struct rows *rows,
                               percep_error *error) {
    const struct census *census = context;
    const struct block *block = rows->block;
    const bool grouped = block_has(block, PART_GROUPS);
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = rows->index[i], number = block_row_number(block, row);
        census->labels[number] = PART(block, PART_LABELS, int32_t)[row];
        census->of_row[number] = grouped ? PART(block, PART_GROUPS, uint32_t)[row] + 1 : 1;
    }
    return PERCEP_OK;
}

static void join_rows(struct split_units *units, const percep_data *data,
                      const struct census *census) {
    for (size_t row = 0; row < data->rows; row++) {
        uint32_t *number = &units->of_row[row];
        if (!*number)
            continue;
        if (census->original && census->original[row]) {
            *number = units->of_row[census->original[row] - 1];
            units->copies++;
        } else if (!data->groups.size) {
            *number = (uint32_t)units->live + 1;
        }
        struct unit *unit = &units->of[*number - 1];
        if (!unit->rows++) {
            unit->first = (uint32_t)row;
            units->sequence[units->live++] = *number - 1;
        }
        /* Boyer and Moore's vote finds the class of most of a group's rows. */
        if (!unit->lead)
            unit->label = (uint32_t)census->labels[row];
        unit->lead = unit->label == (uint32_t)census->labels[row] ? unit->lead + 1 : unit->lead - 1;
        if (units->times && units->times[row] < units->times[unit->first])
            unit->first = (uint32_t)row;
    }
    units->count = data->groups.size ? data->groups.size : units->live;
}

static int by_value_then_index(const void *left, const void *right) {
    const struct sparse_entry *a = left, *b = right;
    return a->value != b->value ? doubles_ascending(&a->value, &b->value) : entries_by_index(a, b);
}

static percep_status order_by_time(struct split_units *units, percep_error *error) {
    struct sparse_entry *entries = nullptr;
    TRY(need_memory(NEW(entries, units->live), error));
    for (size_t i = 0; i < units->live; i++)
        entries[i] =
            (struct sparse_entry){units->sequence[i], units->times[unit_at(units, i)->first]};
    qsort(entries, units->live, sizeof *entries, by_value_then_index);
    for (size_t i = 0; i < units->live; i++)
        units->sequence[i] = entries[i].index;
    free(entries);
    return PERCEP_OK;
}

static percep_status find(struct split_units *units, struct view view,
                          const percep_options *options, struct census *census,
                          percep_error *error) {
    const percep_data *data = view.data;
    const size_t most = data->groups.size ? data->groups.size : view.rows;
    if (data->rows >= UINT32_MAX)
        return fail(error, PERCEP_BAD_DATA, "folds can hold at most %u rows", UINT32_MAX - 1);
    TRY(need_memory(NEW(units->of_row, data->rows) && NEW(census->labels, data->rows) &&
                        NEW(units->of, most) && NEW(units->sequence, most),
                    error));
    census->of_row = units->of_row;
    struct scan scan = scan_plan(view, options, "profiling", 0);
    scan.context = census;
    scan.work = note_rows;
    TRY(scan_run(&scan, error));
    if (!data->groups.size)
        TRY(copies_find(view, options, census->labels, &census->original, error));
    if (data->time_cell) {
        TRY(need_memory(NEW(units->times, data->rows), error));
        TRY(times_read(view, options, units->times, error));
    }
    join_rows(units, data, census);
    return units->times ? order_by_time(units, error) : PERCEP_OK;
}

percep_status units_find(struct split_units *units, struct view view, const percep_options *options,
                         percep_error *error) {
    struct census census = {};
    percep_status status = find(units, view, options, &census, error);
    free(census.labels);
    free(census.original);
    return status;
}

void units_free(struct split_units *units) {
    free(units->of);
    free(units->of_row);
    free(units->sequence);
    free(units->times);
}
