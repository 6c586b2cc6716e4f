#include "schema/repetition.h"

#include "base/random.h"
#include "base/sort.h"
#include "data/buckets.h"

struct census {
    const percep_data *data;
    struct repetition *columns;
    size_t count;
};

static bool add_value(struct repetition *column, double value, int32_t label) {
    column->steps += column->rows && value == column->last + 1;
    column->rises += column->rows && value >= column->last;
    column->changes += !column->rows || value != column->last;
    column->last = value;
    column->rows++;
    const uint32_t key = value_key(value);
    if (column->sampling > 1 && random_scramble(key) % column->sampling)
        return true;
    const size_t known = column->values.size, number = keymap_add(&column->values, key);
    if (number == known)
        BUFFER_PUSH(&column->labels, int32_t, label);
    if (number == NONE || column->labels.failed)
        return false;
    column->repeats += number < known;
    column->conflicts += ((const int32_t *)column->labels.bytes)[number] != label;
    return true;
}

static bool is_ordinary(const struct repetition *column, bool labelled) {
    const bool varies =
        labelled ? column->conflicts > 4 + column->repeats / 50 : column->repeats > 4;
    return varies && 5 * column->steps < 4 * column->rows;
}

static percep_status count_piece(void *context, size_t worker, const struct rows *rows,
                                 percep_error *error) {
    const struct census *census = context;
    const struct block *block = rows->block;
    const bool labelled = block_has(block, PART_LABELS);
    bool any = false;
    for (struct repetition *column = census->columns; column < census->columns + census->count;
         column++) {
        const bool coded = column->origin.role == ROLE_CATEGORY;
        /* The named values of a hashed column are a sample of all. */
        const double named =
            coded ? (double)named_levels(&census->data->schema.levels[column->origin.place]).size
                  : 0;
        for (size_t i = 0; i < rows->count && !column->stopped; i++) {
            const size_t row = rows->index[i];
            const double value =
                coded ? PART(block, PART_CODES,
                             int32_t)[row * census->data->schema.categories + column->origin.place]
                      : value_get(PART(block, PART_VALUES, void), block->type,
                                  row * block->columns + column->origin.place);
            if (coded ? value < 0 || value >= named : isnan(value))
                continue;
            const bool whole = value == floor(value) && isfinite(value);
            TRY(need_memory(
                !whole ||
                    add_value(column, value, labelled ? PART(block, PART_LABELS, int32_t)[row] : 0),
                error));
            column->stopped = !whole || (!column->in_full && is_ordinary(column, labelled));
        }
        if (column->stopped)
            repetition_free(column);
        any |= !column->stopped;
    }
    return any ? PERCEP_OK : fail(error, PERCEP_CANCELLED, "no column is left to count");
}

percep_status repetitions_count(const percep_data *data, const percep_options *options,
                                struct repetition *columns, size_t count, percep_error *error) {
    enum { MOST_VALUES = 1 << 18 };
    struct census census = {data, columns, count};
    for (size_t j = 0; j < count; j++) {
        const size_t levels = columns[j].origin.role == ROLE_CATEGORY
                                  ? named_levels(&data->schema.levels[columns[j].origin.place]).size
                                  : NONE;
        columns[j].sampling = levels < MOST_VALUES ? 1 : data->rows / MOST_VALUES + 1;
    }
    struct scan scan = scan_plan(view_of(data), options, "profiling", 0);
    scan.workers = 1;
    scan.context = &census;
    scan.commit = count_piece;
    const percep_status status = scan_run(&scan, error);
    size_t stopped = 0;
    while (stopped < count && columns[stopped].stopped)
        stopped++;
    return status == PERCEP_CANCELLED && stopped == count ? PERCEP_OK : status;
}

percep_status repetition_label_changes(const struct repetition *column, size_t *changes,
                                       percep_error *error) {
    struct sparse_entry *entries = nullptr;
    TRY(need_memory(NEW(entries, column->values.size), error));
    for (size_t i = 0; i < column->values.size; i++)
        entries[i] = (struct sparse_entry){keymap_keys(&column->values)[i],
                                           ((const int32_t *)column->labels.bytes)[i]};
    qsort(entries, column->values.size, sizeof *entries, entries_by_index);
    *changes = 0;
    for (size_t i = 1; i < column->values.size; i++)
        *changes += entries[i].value != entries[i - 1].value;
    free(entries);
    return PERCEP_OK;
}

void repetition_free(struct repetition *column) {
    keymap_free(&column->values);
    buffer_free(&column->labels);
}
