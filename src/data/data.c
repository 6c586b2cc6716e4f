/* The life of a data set, and what a caller adds to one in memory. */
#include "data/data.h"

#include "base/unicode.h"
#include "data/repeats.h"

#include <math.h>

percep_status data_settle(percep_data *data, percep_error *error) {
    const struct block *block = &data->block;
    data->rows = data->live_rows = block->rows;
    data->bytes = block_bytes(block);
    free(data->live);
    data->live = nullptr;
    for (size_t row = 0; block_has(block, PART_WEIGHTS) && row < block->rows; row++)
        data->live_rows -= block_weight(block, row) == 0;
    if (data->live_rows == data->rows)
        return PERCEP_OK;
    TRY(need_memory(NEW(data->live, data->live_rows), error));
    for (size_t row = 0, count = 0; row < block->rows; row++)
        if (block_weight(block, row) != 0)
            data->live[count++] = row;
    return PERCEP_OK;
}

static percep_status need_block(const percep_data *data, percep_error *error) {
    if (data->spool || data->lazy.scan)
        return fail(error, PERCEP_BAD_USAGE,
                    "labels and weights can be set only on rows in memory");
    return PERCEP_OK;
}

static percep_status replace_part(percep_data *data, enum part part, const void *items,
                                  size_t item_size, percep_error *error) {
    struct buffer *buffer = &data->block.parts[part];
    buffer_free(buffer);
    buffer_add(buffer, items, data->rows * item_size);
    return need_memory(!buffer->failed, error);
}

static percep_status set_classes(percep_data *data, const int32_t *labels, size_t count,
                                 const char *const *classes, size_t class_count,
                                 percep_error *error) {
    TRY(need_block(data, error));
    if (class_count > MOST_CLASSES)
        return fail(error, PERCEP_BAD_DATA, "there are %zu classes, and the limit is %d",
                    class_count, MOST_CLASSES);
    for (size_t i = 0; i < count; i++)
        if ((size_t)labels[i] >= class_count)
            return fail(error, PERCEP_BAD_DATA, "%s %zu has label %d, but there are %zu classes",
                        count == data->rows ? "row" : "entry", i + 1, labels[i], class_count);
    struct buffer *parts = data->block.parts;
    parts[PART_LABELS].size = parts[PART_TARGETS].size = parts[PART_TARGET_STARTS].size = 0;
    dictionary_clear(&data->schema.classes);
    for (size_t i = 0; i < class_count; i++) {
        struct span name = span_of(classes[i]);
        if (unicode_valid_size(name) != name.size)
            return fail(error, PERCEP_BAD_DATA, "the name of class %zu is not UTF-8", i + 1);
        size_t number = dictionary_add(&data->schema.classes, name, 0);
        TRY(need_memory(number != NONE, error));
        if (number != i)
            return fail(error, PERCEP_BAD_DATA, "two classes are named '%s'", classes[i]);
    }
    data->classes_in_order = true;
    /* Rows without labels are only predicted, and need not pay for this. */
    return repeats_merge(&data->block, error);
}

percep_status percep_data_set_labels(percep_data *data, const int32_t *labels,
                                     const char *const *classes, size_t class_count,
                                     percep_error *error) {
    if (data->schema.target == TARGET_SEQUENCE)
        return fail(error, PERCEP_BAD_USAGE,
                    "sequences take their tags from percep_data_set_lists");
    TRY(set_classes(data, labels, data->rows, classes, class_count, error));
    data->schema.target = TARGET_CLASS;
    return replace_part(data, PART_LABELS, labels, sizeof *labels, error);
}

static size_t count_tokens(const char *text) {
    size_t tokens = 0;
    for (; *text; text++)
        tokens += *text == '\n';
    return tokens;
}

percep_status percep_data_set_lists(percep_data *data, const percep_lists *labels,
                                    const char *const *classes, size_t class_count,
                                    percep_error *error) {
    struct block *block = &data->block;
    const size_t *starts = labels->starts;
    const bool sequences = data->schema.target == TARGET_SEQUENCE;
    TRY(need_block(data, error));
    for (size_t row = 0; row < data->rows; row++) {
        if (starts[0] || starts[row + 1] < starts[row])
            return fail(error, PERCEP_BAD_DATA, "the starts of the lists must rise from 0");
        const size_t count = starts[row + 1] - starts[row],
                     tokens = sequences ? count_tokens(block_strings(block, row)) : count;
        if (tokens != count)
            return fail(error, PERCEP_BAD_DATA, "sequence %zu has %zu token%s and %zu tag%s",
                        row + 1, tokens, plural(tokens), count, plural(count));
    }
    TRY(set_classes(data, labels->classes, starts[data->rows], classes, class_count, error));
    data->schema.target = sequences ? TARGET_SEQUENCE : TARGET_SET;
    buffer_add(&block->parts[PART_TARGETS], labels->classes, starts[data->rows] * sizeof(int32_t));
    buffer_add(&block->parts[PART_TARGET_STARTS], starts, (data->rows + 1) * sizeof *starts);
    if (!block_failed(block))
        block_label_by_first_target(block);
    return need_memory(!block_failed(block), error);
}

percep_status percep_data_set_weights(percep_data *data, const double *weights,
                                      percep_error *error) {
    TRY(need_block(data, error));
    for (size_t row = 0; row < data->rows; row++)
        if (!isfinite(weights[row]) || weights[row] < 0)
            return fail(error, PERCEP_BAD_DATA,
                        "the weight of row %zu is not a finite number of 0 or more", row + 1);
    TRY(replace_part(data, PART_WEIGHTS, weights, sizeof *weights, error));
    return data_settle(data, error);
}

size_t percep_data_rows(const percep_data *data) {
    return data->rows;
}

void percep_data_free(percep_data *data) {
    if (!data)
        return;
    if (data->lazy.free)
        data->lazy.free(data->lazy.context);
    if (data->pieces.free)
        data->pieces.free(data->pieces.context);
    spool_free(data->spool);
    transposition_free(data->transposition);
    block_free(&data->block);
    schema_free(&data->schema);
    dictionary_free(&data->groups);
    dictionary_free(&data->copied);
    read_summary_free(data->read_summary);
    free(data->live);
    free(data);
}
