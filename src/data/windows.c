#include "data/windows.h"

#include "base/number.h"
#include "data/read_summary.h"
#include "platform/system.h"

enum { ENOUGH_STRETCHES = 20, WINDOWS_A_STRETCH = 4 };

struct cutter {
    percep_data *data;
    struct block windows;
    bool groups_stretches;
};

static bool differs(const struct block *block, enum part part, size_t row) {
    return block_has(block, part) &&
           PART(block, part, int32_t)[row] != PART(block, part, int32_t)[row - 1];
}

/* A stretch has one file, subject and label, and no row left out. */
static size_t stretch_end(const percep_data *data, size_t start, size_t end) {
    size_t row = start + 1;
    while (row < end && !differs(&data->block, PART_LABELS, row) &&
           !differs(&data->block, PART_GROUPS, row) &&
           read_summary_row(data->read_summary, row) ==
               read_summary_row(data->read_summary, row - 1) + 1)
        row++;
    return row;
}

/* It has its first row's label and copied cells, and then that row's number. */
static bool add_window(struct cutter *cutter, size_t first) {
    const percep_data *data = cutter->data;
    const struct block *block = &data->block;
    struct block *windows = &cutter->windows;
    const size_t size = type_size(block->type), length = data->schema.window;
    char *values = buffer_extend(&windows->parts[PART_VALUES], windows->columns * size);
    for (size_t i = 0; values && i < windows->columns; i++)
        memcpy(values + i * size,
               PART(block, PART_VALUES, char) +
                   ((first + i % length) * block->columns + i / length) * size,
               size);
    if (block_has(block, PART_LABELS))
        BUFFER_PUSH(&windows->parts[PART_LABELS], int32_t,
                    PART(block, PART_LABELS, int32_t)[first]);
    if (block_has(block, PART_WEIGHTS))
        BUFFER_PUSH(&windows->parts[PART_WEIGHTS], double, block_weight(block, first));
    if (block_has(block, PART_GROUPS) || cutter->groups_stretches)
        BUFFER_PUSH(&windows->parts[PART_GROUPS], int32_t,
                    cutter->groups_stretches ? (int32_t)data->groups.size - 1
                                             : PART(block, PART_GROUPS, int32_t)[first]);
    struct buffer *text = &windows->parts[PART_TEXT];
    for (size_t j = 0; j < data->copied.size; j++)
        buffer_print(text, "%s%c", block_string(block, first, j), '\0');
    buffer_print(text, "%zu%c", read_summary_row(data->read_summary, first) + 1, '\0');
    block_end_ragged(windows, PART_TEXT_STARTS, text->size);
    windows->rows++;
    return !block_failed(windows);
}

/* Where no column names the subjects, each stretch is a group, so that windows that overlap stay in
 * one fold. A long one is cut into several. */
static bool cut_stretch(struct cutter *cutter, size_t start, size_t end) {
    percep_data *data = cutter->data;
    const size_t window = data->schema.window;
    const size_t parts =
        cutter->groups_stretches
            ? MAX((end - start) / MAX(data->rows / ENOUGH_STRETCHES, WINDOWS_A_STRETCH * window), 1)
            : 1;
    for (size_t part = 0; end - start >= window && part < parts; part++) {
        if (cutter->groups_stretches &&
            dictionary_add(&data->groups, span_of(number_format((double)data->groups.size).text),
                           0) == NONE)
            return false;
        const size_t last = start + (part + 1) * (end - start) / parts - window;
        for (size_t first = start + part * (end - start) / parts; first <= last;
             first += data->schema.step)
            if (!add_window(cutter, first))
                return false;
    }
    return true;
}

static percep_status cut(struct cutter *cutter, const struct buffer *file_ends,
                         percep_error *error) {
    percep_data *data = cutter->data;
    const percep_schema *schema = &data->schema;
    if (schema->categories || schema->texts || data->channels ||
        (!data->block.columns && !data->spool))
        return fail(error, PERCEP_BAD_DATA,
                    "--window needs a table with a sample a row, and only numbers for inputs; "
                    "leave others out with --ignore");
    if (data->spool || (double)data->bytes * (double)schema->window / (double)schema->step >
                           (double)memory_limit() / 2)
        return fail(error, PERCEP_NO_MEMORY,
                    "--window holds the recording and its windows in memory, and they do not fit; "
                    "raise --step");
    for (size_t file = 0, start = 0; file < file_ends->size / sizeof(size_t); file++)
        for (size_t end = 0; start < ((const size_t *)file_ends->bytes)[file]; start = end) {
            end = stretch_end(data, start, ((const size_t *)file_ends->bytes)[file]);
            TRY(need_memory(cut_stretch(cutter, start, end), error));
        }
    if (!cutter->windows.rows)
        return fail(error, PERCEP_BAD_DATA,
                    "no run of rows with one subject and label is as long as the window of %zu",
                    schema->window);
    const bool taken = dictionary_find(&data->copied, span_of("start")) != NONE;
    return need_memory(
        dictionary_add(&data->copied, span_of(taken ? "window start" : "start"), 0) != NONE, error);
}

percep_status data_cut_windows(percep_data *data, const struct buffer *file_ends,
                               percep_error *error) {
    const struct block *block = &data->block;
    struct cutter cutter = {data,
                            {.type = block->type, .columns = block->columns * data->schema.window},
                            .groups_stretches =
                                block_has(block, PART_LABELS) && !block_has(block, PART_GROUPS)};
    const percep_status status = cut(&cutter, file_ends, error);
    data->channels = block->columns;
    block_free(&data->block);
    data->block = cutter.windows;
    return status == PERCEP_OK ? data_settle(data, error) : status;
}
