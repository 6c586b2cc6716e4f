#include "model/range.h"

#include "base/number.h"

/* The first rows are all looked at; a change of unit shows in a sample of the rest. */
enum { VALUES_IN_FULL = 50000, SAMPLE_STEP = 1024, FAR_RANGES = 100, MOST_WARNINGS = 5 };

percep_status range_watch_open(struct range_watch *watch, const struct encoder *encoder,
                               const percep_listener *listener, percep_error *error) {
    *watch = (struct range_watch){.encoder = encoder};
    if (!listener->notice || !encoder_all_dense(encoder))
        return PERCEP_OK;
    return need_memory(NEW(watch->columns, encoder->columns), error);
}

void range_watch_add(struct range_watch *watch, const struct rows *rows) {
    const struct block *block = rows->block;
    const double *low = ARRAY(watch->encoder, ARRAY_LOW, double);
    const double *high = ARRAY(watch->encoder, ARRAY_HIGH, double);
    if (!watch->columns)
        return;
    size_t i = watch->skip;
    for (; i < rows->count;
         i += watch->rows++ * watch->encoder->columns < VALUES_IN_FULL ? 1 : SAMPLE_STEP) {
        size_t start = block_start(block, rows->index[i]),
               end = block_start(block, rows->index[i] + 1);
        for (size_t entry = start; entry < end; entry++) {
            size_t j = block->columns ? entry - start : block_index(block, entry);
            if (j >= watch->encoder->columns)
                continue;
            double x = value_get(PART(block, PART_VALUES, void), block->type, entry);
            double distance = MAX(low[j] - x, x - high[j]), range = high[j] - low[j];
            if (!(distance > range && range > 0))
                continue;
            struct strays *strays = &watch->columns[j];
            strays->outside++;
            if (distance / range > strays->distance)
                *strays = (struct strays){strays->outside, x, distance / range};
        }
    }
    watch->skip = i - rows->count;
}

void range_watch_close(struct range_watch *watch, const percep_listener *listener) {
    const struct encoder *encoder = watch->encoder;
    for (size_t j = 0, told = 0; listener && watch->columns && j < encoder->columns; j++) {
        const struct strays *strays = &watch->columns[j];
        if (!strays->outside ||
            (4 * strays->outside < watch->rows && strays->distance < FAR_RANGES))
            continue;
        if (told++ == MOST_WARNINGS) {
            warn_user(listener, "more columns are far outside their training range");
            break;
        }
        const char *name = schema_input_name(&encoder->schema, ROLE_NUMBER, j);
        warn_user(listener,
                  "column '%s' has values such as %s, far outside its training range of %s to %s; "
                  "is it in another unit?",
                  name ? name : number_format((double)j).text,
                  number_format_rounded(strays->farthest, 6).text,
                  number_format_rounded(ARRAY(encoder, ARRAY_LOW, double)[j], 6).text,
                  number_format_rounded(ARRAY(encoder, ARRAY_HIGH, double)[j], 6).text);
    }
    free(watch->columns);
}
