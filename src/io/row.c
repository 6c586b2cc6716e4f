#include "io/row.h"

#include "base/number.h"
#include "base/sort.h"
#include "data/targets.h"
#include "io/label_list.h"

#include <math.h>

percep_status row_begin(struct row *row, const char *start, percep_error *error) {
    const percep_schema *schema = row->source->request->schema;
    struct chunk *chunk = row->chunk;
    struct buffer *parts = chunk->block.parts;
    row->start = chunk->last_row = start;
    chunk->last_row_is_total = false;
    row->weight = 1;
    row->unlabelled = false;
    for (enum part part = 0; part < PART_COUNT; part++)
        row->sizes[part] = parts[part].size;
    row->numbers = buffer_extend(&parts[PART_VALUES], chunk->block.columns * sizeof(double));
    row->codes = buffer_extend(&parts[PART_CODES], schema->categories * sizeof(int32_t));
    chunk->strings.size = 0;
    row->strings = buffer_extend(&chunk->strings, (schema->texts + row->source->binding.copies) *
                                                      sizeof(struct span));
    return need_memory(row->numbers && row->codes && row->strings, error);
}

void row_take_entry(struct row *row, size_t index, double value) {
    BUFFER_PUSH(&row->chunk->block.parts[PART_INDICES], uint32_t, (uint32_t)index);
    BUFFER_PUSH(&row->chunk->block.parts[PART_VALUES], double, value);
}

/* The order of a sum changes its rounding, and with it the model. */
static size_t sort_entries(struct chunk *chunk, uint32_t *indices, double *values, size_t count) {
    chunk->codes.size = 0;
    struct sparse_entry *entries = buffer_extend(&chunk->codes, count * sizeof *entries);
    for (size_t i = 0; entries && i < count; i++)
        entries[i] = (struct sparse_entry){indices[i], values[i]};
    if (entries)
        qsort(entries, count, sizeof *entries, entries_by_index);
    for (size_t i = 0; entries && i < count; i++) {
        if (i && entries[i].index == entries[i - 1].index)
            return entries[i].index;
        indices[i] = entries[i].index;
        values[i] = entries[i].value;
    }
    return NONE;
}

/* Sorts the open row's entries and closes it. Returns an index that it has twice, or NONE. */
static size_t chunk_end_entries(struct chunk *chunk) {
    struct block *block = &chunk->block;
    size_t end = block->parts[PART_INDICES].size / sizeof(uint32_t);
    block_end_ragged(block, PART_STARTS, end);
    if (block_failed(block))
        return NONE;
    size_t start = PART(block, PART_STARTS, size_t)[block->rows], repeated = NONE;
    uint32_t *indices = PART(block, PART_INDICES, uint32_t), falls = 0;
    for (size_t i = start + 1; i < end; i++)
        falls |= indices[i] <= indices[i - 1];
    if (falls)
        repeated = sort_entries(chunk, indices + start, PART(block, PART_VALUES, double) + start,
                                end - start);
    if (end > start)
        chunk->inputs = MAX(chunk->inputs, (size_t)indices[end - 1] + 1);
    return repeated;
}

static percep_status refuse_number(const struct row *row, size_t column, struct span cell,
                                   percep_error *error) {
    const struct table *table = &row->source->table;
    const char *advice =
        "fix the cell or, if it means that the value is missing, list it in --missing";
    struct span unit;
    double value = 0;
    if (number_parse(cell.start, cell.size, table->point == '.' ? ',' : '.', &value))
        advice =
            table->point == '.'
                ? "remove thousands separators or, if that is the decimal mark, use --decimal comma"
                : "other cells have a decimal comma; remove thousands separators";
    else if (is_adorned_number(cell, &unit) && !row->source->request->model)
        advice = "remove units, thousands separators and special signs";
    else if (span_equal(cell, dictionary_span(&table->names, column)))
        advice = "remove the repeated header";
    else if (!row->source->request->model && is_letter(*cell.start) && is_digit(span_end(cell)[-1]))
        advice = "fix the cell or, if the column holds codes, use --categorical";
    row->chunk->wordy_column = column + 1;
    return fail_in_row(row, error, "column '%s' holds '%.*s', which is not a finite number; %s",
                       dictionary_name(&table->names, column), SPAN_SHOWN(cell), advice);
}

static percep_status take_number(struct row *row, size_t column, struct span cell,
                                 percep_error *error) {
    const struct table *table = &row->source->table;
    double value = NAN;
    const enum cell_meaning meaning = cell_number(cell, table->point, &value);
    if (meaning == CELL_IS_WORD && !is_listed_mark(request_marks(row->source->request), cell))
        return refuse_number(row, column, cell, error);
    if (meaning == CELL_IS_LIMIT || isnan(value))
        chunk_count(row->source, row->chunk, column, isnan(value) ? COUNT_MISSING : COUNT_LIMIT, 1);
    if (!table->sparse)
        row->numbers[row->source->binding.columns[column].place] = value;
    else if (value != 0)
        row_take_entry(row, row->source->binding.columns[column].place, value);
    return PERCEP_OK;
}

percep_status row_take_group(struct row *row, struct span name, percep_error *error) {
    const size_t code =
        dictionary_add(&row->chunk->values[group_values(row->source->request->schema)], name, 0);
    BUFFER_PUSH(&row->chunk->block.parts[PART_GROUPS], int32_t, (int32_t)code);
    return need_memory(code != NONE, error);
}

static percep_status take_group(struct row *row, size_t column, struct span cell,
                                percep_error *error) {
    const struct source *source = row->source;
    if (is_missing_mark(cell) && source->request->options->group)
        return fail_in_row(row, error, "the group column '%s' is empty; fill it in",
                           dictionary_name(&source->table.names, column));
    return row_take_group(row, source->binding.group_by_stem ? identifier_stem(cell) : cell, error);
}

static percep_status take_weight(struct row *row, size_t column, struct span cell,
                                 percep_error *error) {
    const struct table *table = &row->source->table;
    if (number_parse(cell.start, cell.size, table->point, &row->weight) && row->weight >= 0)
        return PERCEP_OK;
    return fail_in_row(row, error,
                       "the weight column '%s' holds '%.*s', where a number of 0 or more is needed",
                       dictionary_name(&table->names, column), SPAN_SHOWN(cell));
}

percep_status row_take_target(struct row *row, struct span label, percep_error *error) {
    const percep_schema *schema = row->source->request->schema;
    struct buffer *targets = &row->chunk->block.parts[PART_TARGETS];
    const size_t code = dictionary_add(&row->chunk->values[label_values(schema)], label, 0);
    for (size_t at = row->sizes[PART_TARGETS]; schema->target == TARGET_SET && at < targets->size;
         at += sizeof(int32_t))
        if (*(const uint32_t *)(targets->bytes + at) == code)
            return PERCEP_OK;
    BUFFER_PUSH(targets, int32_t, (int32_t)code);
    return need_memory(code != NONE && !targets->failed, error);
}

/* An empty cell is a row that has none of the labels. */
static percep_status take_label_list(struct row *row, struct span cell, percep_error *error) {
    row->unlabelled = cell.size && (is_missing_mark(cell) ||
                                    is_listed_mark(request_marks(row->source->request), cell));
    for (struct span rest = label_list_open(cell), label;
         !row->unlabelled && label_list_take(&rest, &label);)
        TRY(row_take_target(row, label, error));
    return PERCEP_OK;
}

static percep_status take_indicator(struct row *row, size_t column, struct span cell,
                                    percep_error *error) {
    const struct table *table = &row->source->table;
    const percep_schema *schema = row->source->request->schema;
    double value = span_among(cell, "yes|y");
    if (!span_among(cell, "0|yes|y|no|n") &&
        cell_number(cell, table->point, &value) != CELL_IS_WORD && isnan(value)) {
        row->unlabelled = true;
        return PERCEP_OK;
    }
    if (value != 0 && value != 1 && value != -1)
        return fail_in_row(row, error,
                           "the label column '%s' holds '%.*s'; as one of several, it needs 0 or 1",
                           dictionary_name(&table->names, column), SPAN_SHOWN(cell));
    if (value != 1)
        return PERCEP_OK;
    const char *name =
        schema->named && !table->named
            ? schema_input_name(schema, ROLE_LABEL, row->source->binding.columns[column].place)
            : nullptr;
    return row_take_target(row, name ? span_of(name) : dictionary_span(&table->names, column),
                           error);
}

percep_status row_take_label(struct row *row, struct span label, percep_error *error) {
    const struct request *request = row->source->request;
    if (request->schema->target == TARGET_SET)
        return take_label_list(row, label, error);
    struct dictionary *labels = &row->chunk->values[label_values(request->schema)];
    size_t code = dictionary_find(labels, label);
    if (code == NONE) {
        const char *marks = request_marks(request);
        const bool literal = label.size > 1 && (row->source->binding.exact || keeps_marks(marks));
        row->unlabelled = (is_missing_mark(label) && !literal) || span_among(label, ".") ||
                          is_listed_mark(marks, label);
        if (row->unlabelled && request->labels_only)
            return fail_in_row(
                row, error, "the label is missing; fill it in, or remove the row from both files");
        if (row->unlabelled)
            return PERCEP_OK;
        code = dictionary_add(labels, label, 0);
    }
    BUFFER_PUSH(&row->chunk->block.parts[PART_LABELS], int32_t, (int32_t)code);
    return need_memory(code != NONE && !row->chunk->block.parts[PART_LABELS].failed, error);
}

percep_status row_need_sets(struct row *row, percep_error *error) {
    const struct request *request = row->source->request;
    if (request->schema->target == TARGET_SET || !row->source->binding.labelled)
        return PERCEP_OK;
    return request->model
               ? fail_in_row(row, error,
                             "the line has several labels, and the model predicts one a row")
               : fail_in_row(
                     row, error,
                     "the line has several labels, unlike the first lines; use --multilabel");
}

/* Takes back what the row has added. */
static percep_status drop_row(struct row *row, percep_error *error) {
    struct chunk *chunk = row->chunk;
    for (size_t j = 0; j < row->source->request->schema->categories; j++)
        dictionary_entry(&chunk->values[j], (size_t)row->codes[j])->count--;
    for (enum part part = 0; part < PART_COUNT; part++)
        chunk->block.parts[part].size = row->sizes[part];
    chunk->last_row_is_total = false;
    BUFFER_PUSH(&chunk->unlabelled, size_t, chunk->block.rows);
    return need_memory(!chunk->unlabelled.failed, error);
}

percep_status row_take(struct row *row, size_t column, struct span cell, percep_error *error) {
    const struct source *source = row->source;
    const struct destination *destination = &source->binding.columns[column];
    if (destination->copy != NONE)
        row->strings[source->request->schema->texts + destination->copy] = cell;
    if (!column && (destination->role == ROLE_UNUSED || destination->role == ROLE_GROUP) &&
        is_total_word(cell)) {
        row->chunk->last_row_is_total = true;
        row->chunk->total_words++;
    }
    if (source->table.levels.size && destination->role > ROLE_NUMBER &&
        !table_allows(&source->table, column, cell))
        return fail_in_row(row, error, "'%.*s' is not among the declared values of '%s'",
                           SPAN_SHOWN(cell), dictionary_name(&source->table.names, column));
    switch (destination->role) {
    case ROLE_NUMBER:
        return take_number(row, column, cell, error);
    case ROLE_CATEGORY:
        row->codes[destination->place] =
            (int32_t)dictionary_add(&row->chunk->values[destination->place], cell, 1);
        return need_memory(row->codes[destination->place] >= 0, error);
    case ROLE_TEXT:
        row->strings[destination->place] = cell;
        return PERCEP_OK;
    case ROLE_LABEL:
        return source->binding.indicators ? take_indicator(row, column, cell, error)
                                          : row_take_label(row, cell, error);
    case ROLE_GROUP:
        return take_group(row, column, cell, error);
    case ROLE_WEIGHT:
        return take_weight(row, column, cell, error);
    default:
        return PERCEP_OK;
    }
}

/* A class whose rows all have weight 0 is no class. */
static void count_labels(const struct row *row) {
    const percep_schema *schema = row->source->request->schema;
    struct block *block = &row->chunk->block;
    const enum part part = schema->target == TARGET_CLASS ? PART_LABELS : PART_TARGETS;
    const size_t end = block->parts[part].size / sizeof(int32_t);
    for (size_t i = row->sizes[part] / sizeof(int32_t); row->weight != 0 && i < end; i++)
        dictionary_entry(&row->chunk->values[label_values(schema)], PART(block, part, uint32_t)[i])
            ->count++;
    if (part == PART_TARGETS)
        block_end_ragged(block, PART_TARGET_STARTS, end);
}

percep_status row_end(struct row *row, percep_error *error) {
    const struct source *source = row->source;
    struct chunk *chunk = row->chunk;
    struct block *block = &chunk->block;
    if (row->unlabelled)
        return drop_row(row, error);
    size_t strings = chunk->strings.size / sizeof(struct span);
    for (size_t i = 0; i < strings; i++) {
        buffer_add(&block->parts[PART_TEXT], row->strings[i].start, row->strings[i].size);
        buffer_add(&block->parts[PART_TEXT], "", 1);
    }
    if (strings)
        block_end_ragged(block, PART_TEXT_STARTS, block->parts[PART_TEXT].size);
    if (source->binding.weighted)
        BUFFER_PUSH(&block->parts[PART_WEIGHTS], double, row->weight);
    if (source->binding.labelled)
        count_labels(row);
    size_t repeated = source->table.sparse ? chunk_end_entries(chunk) : NONE;
    if (repeated != NONE)
        return fail_in_row(row, error, "index %zu appears twice", repeated);
    block->rows++;
    return need_memory(!chunk->codes.failed, error);
}
