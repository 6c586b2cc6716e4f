#include "model/range.h"

#include "base/number.h"

#include <math.h>

/* The first rows are all looked at; a change of unit shows in a sample of the rest. */
enum { VALUES_IN_FULL = 50000, SAMPLE_STEP = 1024, FAR_RANGES = 100, MOST_WARNINGS = 5 };

enum { ROWS_AT_ONCE = 64 };

void range_watch_open(struct range_watch *watch, const struct encoder *encoder,
                      const percep_listener *listener) {
    bool watching = listener->notice && scaler_all_dense(numbers_of(encoder)) &&
                    numbers_of(encoder)->base.columns;
    *watch = (struct range_watch){.numbers = &numbers_of(encoder)->base,
                                  .listener = watching ? listener : nullptr,
                                  .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void note_value(struct range_watch *watch, size_t column, double x) {
    const double low = ARRAY(watch->numbers, ARRAY_LOW, double)[column];
    const double high = ARRAY(watch->numbers, ARRAY_HIGH, double)[column];
    const double range = high - low, distance = MAX(low - x, x - high);
    if (!(distance > range && range > 0))
        return;
    pthread_mutex_lock(&watch->lock);
    if (watch->columns || NEW(watch->columns, watch->numbers->columns)) {
        struct strays *strays = &watch->columns[column];
        strays->outside++;
        if (distance / range > strays->distance ||
            (distance / range == strays->distance && x > strays->farthest))
            *strays = (struct strays){strays->outside, x, distance / range};
    } else {
        watch->out_of_memory = true;
    }
    pthread_mutex_unlock(&watch->lock);
}

[[gnu::always_inline]] static inline void look_at_dense(struct range_watch *watch, percep_type type,
                                                        struct dense_rows source,
                                                        const size_t *rows, size_t count) {
    const double *low = ARRAY(watch->numbers, ARRAY_LOW, double);
    const double *high = ARRAY(watch->numbers, ARRAY_HIGH, double);
    const size_t column_step = source.by_column ? source.rows : 1;
    size_t starts[ROWS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        starts[i] = rows[i] * (source.by_column ? 1 : source.columns);
    for (size_t j = 0; j < source.columns; j++) {
        /* A quick test that passes a little more than note_value counts. */
        const double middle = (low[j] + high[j]) / 2, reach = (high[j] - low[j]) * 1.49;
        for (size_t i = 0; reach > 0 && i < count; i++) {
            double x = value_get(source.values, type, starts[i] + j * column_step);
            if (fabs(x - middle) > reach)
                note_value(watch, j, x);
        }
    }
}

static void look_at(struct range_watch *watch, const struct block *block, const size_t *rows,
                    size_t count) {
    watch->rows += count;
    if (block->columns && block->type == PERCEP_FLOAT32)
        look_at_dense(watch, PERCEP_FLOAT32, block_dense(block, true), rows, count);
    else if (block->columns && block->type == PERCEP_FLOAT64)
        look_at_dense(watch, PERCEP_FLOAT64, block_dense(block, true), rows, count);
    else if (block->columns)
        look_at_dense(watch, PERCEP_UINT8, block_dense(block, true), rows, count);
    for (size_t i = 0; !block->columns && i < count; i++)
        for (size_t entry = block_start(block, rows[i]); entry < block_start(block, rows[i] + 1);
             entry++)
            if (block_index(block, entry) < watch->numbers->columns)
                note_value(watch, block_index(block, entry),
                           value_get(PART(block, PART_VALUES, void), block->type, entry));
}

void range_watch_add(struct range_watch *watch, const struct rows *rows) {
    if (!watch->listener)
        return;
    const size_t in_full = divide_up(VALUES_IN_FULL, watch->numbers->columns);
    const size_t first = block_row_number(rows->block, rows->index[0]);
    for (size_t i = 0; i < rows->count;) {
        size_t picked[ROWS_AT_ONCE], count = 0;
        for (; count < ROWS_AT_ONCE; i++) {
            i = first + i < in_full ? i : round_up(first + i, SAMPLE_STEP) - first;
            if (i >= rows->count)
                break;
            picked[count++] = rows->index[i];
        }
        if (count)
            look_at(watch, rows->block, picked, count);
    }
}

static void warn_of_strays(const struct range_watch *watch) {
    const struct transformer *numbers = watch->numbers;
    const percep_listener *listener = watch->listener;
    for (size_t j = 0, told = 0; j < numbers->columns; j++) {
        const struct strays *strays = &watch->columns[j];
        if (!strays->outside ||
            (4 * strays->outside < watch->rows && strays->distance < FAR_RANGES))
            continue;
        if (told++ == MOST_WARNINGS) {
            warn_user(listener, "more columns are far outside their training range");
            break;
        }
        const char *name = schema_input_name(numbers->schema, ROLE_NUMBER, j);
        warn_user(listener,
                  "column '%s' has values such as %s, far outside its training range of %s to %s; "
                  "is it in another unit?",
                  name ? name : number_format((double)j).text,
                  number_format_rounded(strays->farthest, 6).text,
                  number_format_rounded(ARRAY(numbers, ARRAY_LOW, double)[j], 6).text,
                  number_format_rounded(ARRAY(numbers, ARRAY_HIGH, double)[j], 6).text);
    }
}

percep_status range_watch_close(struct range_watch *watch, percep_status status,
                                percep_error *error) {
    if (status == PERCEP_OK)
        status = need_memory(!watch->out_of_memory, error);
    if (status == PERCEP_OK && watch->columns)
        warn_of_strays(watch);
    free(watch->columns);
    pthread_mutex_destroy(&watch->lock);
    return status;
}
