/* Data copied from a caller's table. Its strings are read as a file's are with --spelling exact or,
 * for a model that folds spellings, as that model's file was. */
#include "base/number.h"
#include "base/unicode.h"
#include "data/buckets.h"
#include "io/arrow.h"
#include "schema/bind.h"
#include "schema/infer.h"
#include "schema/markers.h"
#include "schema/review.h"
#include "schema/spelling.h"

#include <math.h>

struct import {
    const percep_table *table;
    const struct arrow_column *declared; /* null unless the columns came from Arrow */
    const percep_column *columns;
    size_t count, rows;
    const percep_options *options;
    percep_data *data;
    percep_options settings; /* those of the request */
    struct request request;
    struct source source;
    struct inference inference;
    struct buffer sources[ROLE_COUNT]; /* for each input of a role, its column among the caller's;
                                          under ROLE_UNUSED, that of each copied cell */
    struct dictionary values;          /* of the column in hand */
    struct buffer codes;               /* for each row of that column, its place in `values` */
    struct buffer meanings;            /* for each of `values`, its level or its number */
};

static percep_status need_utf8(const percep_column *column, struct span text, percep_error *error) {
    if (unicode_valid_size(text) != text.size)
        return fail(error, PERCEP_BAD_DATA, "column '%s' has a value that is not UTF-8",
                    column->name);
    return PERCEP_OK;
}

static percep_status add_value(struct import *job, const percep_column *column, struct span text,
                               int32_t *code, percep_error *error) {
    TRY(need_utf8(column, text, error));
    text = span_trim(text);
    *code = CODE_MISSING;
    if (marks_no_category(&job->request, text, true))
        return PERCEP_OK;
    *code = (int32_t)dictionary_add(&job->values, text, 0);
    return need_memory(*code >= 0, error);
}

static percep_status need_known_code(const percep_column *column, size_t row, percep_error *error) {
    if (!column->numbers && column->codes[row] >= (int64_t)column->level_count)
        return fail(error, PERCEP_BAD_DATA, "column '%s' has a code past its levels", column->name);
    return PERCEP_OK;
}

/* Numbers too can be categories. */
static percep_status list_values(struct import *job, const percep_column *column,
                                 percep_error *error) {
    dictionary_clear(&job->values);
    job->codes.size = 0;
    int32_t *codes = buffer_extend(&job->codes, (job->rows + column->level_count) * sizeof *codes);
    TRY(need_memory(codes, error));
    int32_t *of_level = codes + job->rows;
    for (size_t i = 0; !column->numbers && i < column->level_count; i++)
        TRY(add_value(job, column, span_of(column->levels[i]), &of_level[i], error));
    for (size_t row = 0; row < job->rows; row++) {
        TRY(need_known_code(column, row, error));
        codes[row] = CODE_MISSING;
        if (column->numbers && !isnan(column->numbers[row]))
            TRY(add_value(job, column, span_of(number_format(column->numbers[row]).text),
                          &codes[row], error));
        else if (!column->numbers && column->codes[row] >= 0)
            codes[row] = of_level[column->codes[row]];
        if (codes[row] >= 0)
            dictionary_entry(&job->values, (size_t)codes[row])->count++;
    }
    return PERCEP_OK;
}

/* What strings are is for their values to show, and so it is for numbers under a doubtful name. */
static percep_status profile_columns(struct import *job, percep_error *error) {
    struct table *table = &job->source.table;
    TRY(need_memory(NEW(table->profiles, job->count), error));
    table->rows = job->rows;
    for (size_t j = 0; j < job->count; j++) {
        const struct span name = span_of(job->columns[j].name);
        const enum kind kind = job->declared             ? job->declared[j].kind
                               : job->columns[j].numbers ? KIND_NUMBER
                                                         : KIND_EMPTY;
        const bool in_doubt =
            kind == KIND_NUMBER && (named_like_identifier(name) || named_like_date(name));
        BUFFER_PUSH(&table->declared, char, (char)(in_doubt ? KIND_EMPTY : kind));
        if (kind != KIND_EMPTY && !in_doubt)
            continue;
        TRY(list_values(job, &job->columns[j], error));
        for (size_t i = 0; i < job->values.size; i++)
            TRY(need_memory(profile_add(&table->profiles[j], dictionary_span(&job->values, i),
                                        dictionary_count(&job->values, i), '.'),
                            error));
    }
    return need_memory(!table->declared.failed, error);
}

static percep_status make_schema(struct import *job, percep_error *error) {
    TRY(profile_columns(job, error));
    TRY(infer_schema(&job->request, &job->source, &job->inference, job->data, error));
    job->data->schema.exact = true;
    return PERCEP_OK;
}

/* No report of a table lists what was decided. */
static void warn_of_decisions(const struct import *job) {
    const struct read_summary *summary = job->data->read_summary;
    const percep_listener *listener = &job->options->listener;
    for (size_t i = 0; i < summary->left_out.size; i++) {
        const char *reason = ((const char **)summary->reasons.bytes)[i];
        if (strcmp(reason, "ignored") != 0)
            warn_user(listener, "left out column '%s', which holds %s%s",
                      dictionary_name(&summary->left_out, i),
                      reason == kind_names[KIND_EMPTY] ? "nothing" : reason,
                      reason == kind_names[KIND_EMPTY] ? "" : "s");
    }
    for (size_t i = 0; i < summary->sentinels.size; i++)
        warn_user(listener, "took %s as missing, in %zu cell%s; --missing none keeps such numbers",
                  dictionary_name(&summary->sentinels, i), dictionary_count(&summary->sentinels, i),
                  plural(dictionary_count(&summary->sentinels, i)));
    warn_of_unmatched(summary, job->rows, listener);
}

static percep_status match_schema(struct import *job, const percep_schema *model,
                                  percep_error *error) {
    percep_schema *schema = &job->data->schema;
    TRY(need_memory(schema_copy_columns(schema, model) && schema_copy_levels(schema, model),
                    error));
    job->source.table.named = schema_inputs(model) > 1 || job->count > 1;
    options_init(&job->settings, job->options->task);
    job->settings.missing = job->options->missing;
    job->settings.by = job->options->by;
    job->settings.group = job->options->group;
    return bind_columns(&job->source, error);
}

static percep_status list_sources(struct import *job, percep_error *error) {
    for (enum role role = 0; role < ROLE_COUNT; role++)
        TRY(need_memory(buffer_extend(&job->sources[role], job->count * sizeof(size_t)), error));
    for (size_t j = 0; j < job->count; j++) {
        const struct destination *column = &job->source.binding.columns[j];
        if (column->role != ROLE_UNUSED)
            ((size_t *)job->sources[column->role]
                 .bytes)[role_is_input(column->role) ? column->place : 0] = j;
        if (column->copy != NONE)
            ((size_t *)job->sources[ROLE_UNUSED].bytes)[column->copy] = j;
    }
    return PERCEP_OK;
}

static const percep_column *source_of(const struct import *job, enum role role, size_t input) {
    return &job->columns[((size_t *)job->sources[role].bytes)[input]];
}

static percep_status parse_numbers(struct import *job, size_t input, double *out,
                                   percep_error *error) {
    const percep_column *column = source_of(job, ROLE_NUMBER, input);
    TRY(list_values(job, column, error));
    job->meanings.size = 0;
    double *numbers = buffer_extend(&job->meanings, job->values.size * sizeof *numbers);
    TRY(need_memory(numbers, error));
    for (size_t i = 0; i < job->values.size; i++) {
        struct span text = dictionary_span(&job->values, i);
        numbers[i] = NAN;
        if (dictionary_count(&job->values, i) &&
            cell_number(text, '.', &numbers[i]) == CELL_IS_WORD)
            return fail(error, PERCEP_BAD_DATA, "column '%s' holds '%.*s' where a number is needed",
                        column->name, SPAN_SHOWN(text));
    }
    const int32_t *codes = (int32_t *)job->codes.bytes;
    for (size_t row = 0; row < job->rows; row++)
        out[row * job->data->schema.numbers + input] = codes[row] < 0 ? NAN : numbers[codes[row]];
    return PERCEP_OK;
}

static percep_status copy_numbers(struct import *job, percep_error *error) {
    enum { STRIP_ROWS = 512 };
    struct block *block = &job->data->block;
    const size_t columns = block->columns = job->data->schema.numbers;
    double *values =
        buffer_extend(&block->parts[PART_VALUES], job->rows * columns * sizeof *values);
    TRY(need_memory(values, error));
    for (size_t first = 0; first < job->rows; first += STRIP_ROWS)
        for (size_t j = 0; j < columns; j++) {
            const double *numbers = source_of(job, ROLE_NUMBER, j)->numbers;
            for (size_t row = first; numbers && row < MIN(first + STRIP_ROWS, job->rows); row++)
                values[row * columns + j] = numbers[row];
        }
    for (size_t j = 0; j < columns; j++)
        if (!source_of(job, ROLE_NUMBER, j)->numbers)
            TRY(parse_numbers(job, j, values, error));
    for (size_t j = 0; markers_exist(&job->request) && j < columns; j++)
        markers_blank(&job->request, block, j);
    return PERCEP_OK;
}

/* Other spellings are prepared only once a value fails to match as it stands. */
static percep_status find_levels(struct import *job, struct spelling *spelling, int32_t *levels,
                                 percep_error *error) {
    for (size_t i = 0; i < job->values.size; i++) {
        struct span text = dictionary_span(&job->values, i);
        size_t level = dictionary_find(spelling->values, text);
        level = level == NONE ? find_bucket(spelling->values, text) : level;
        levels[i] = level == NONE ? CODE_UNSEEN : (int32_t)level;
        if (level != NONE || !dictionary_count(&job->values, i))
            continue;
        if (!spelling->known && !job->data->schema.exact)
            TRY(spelling_seed(spelling, error));
        if (marks_no_category(&job->request, text, job->data->schema.exact))
            levels[i] = CODE_MISSING;
        else if (!job->data->schema.exact)
            TRY(spelling_find(spelling, text, &levels[i], error));
        if (levels[i] == CODE_UNSEEN && !request_fixes_levels(&job->request)) {
            levels[i] =
                (int32_t)dictionary_add(spelling->values, text, dictionary_count(&job->values, i));
            TRY(need_memory(levels[i] >= 0, error));
        }
        if (levels[i] == CODE_UNSEEN)
            TRY(need_memory(dictionary_add(&job->data->read_summary->counts[COUNT_UNSEEN],
                                           span_of(spelling->column),
                                           dictionary_count(&job->values, i)) != NONE,
                            error));
    }
    return PERCEP_OK;
}

static percep_status copy_levels(struct import *job, bool fixed, percep_error *error) {
    percep_schema *schema = &job->data->schema;
    const size_t columns = schema->categories;
    int32_t *out =
        buffer_extend(&job->data->block.parts[PART_CODES], job->rows * columns * sizeof *out);
    TRY(need_memory(out, error));
    for (size_t j = 0; j < columns; j++) {
        const percep_column *column = source_of(job, ROLE_CATEGORY, j);
        TRY(list_values(job, column, error));
        if (!fixed)
            TRY(need_memory(dictionary_add_all(&schema->levels[j], &job->values), error));
        job->meanings.size = 0;
        int32_t *levels = buffer_extend(&job->meanings, job->values.size * sizeof *levels);
        TRY(need_memory(levels, error));
        struct spelling spelling = {
            .column = column->name, .mode = job->options->spelling, .values = &schema->levels[j]};
        percep_status status = find_levels(job, &spelling, levels, error);
        spelling_free(&spelling);
        TRY(status);
        const int32_t *codes = (int32_t *)job->codes.bytes;
        size_t missing = 0;
        for (size_t row = 0; row < job->rows; row++) {
            out[row * columns + j] = codes[row] < 0 ? CODE_MISSING : levels[codes[row]];
            missing += out[row * columns + j] == CODE_MISSING;
        }
        TRY(need_memory(
            dictionary_add(job->data->read_summary->counts, span_of(column->name), missing) != NONE,
            error));
    }
    return PERCEP_OK;
}

static percep_status add_cell(const percep_column *column, size_t row, struct buffer *text,
                              percep_error *error) {
    TRY(need_known_code(column, row, error));
    const int64_t code = column->numbers ? -1 : column->codes[row];
    struct number_text number = {""};
    if (column->numbers && !isnan(column->numbers[row]))
        number = number_format(column->numbers[row]);
    const struct span cell =
        span_of((size_t)code < column->level_count ? column->levels[code] : number.text);
    buffer_add(text, cell.start, cell.size + 1);
    return need_utf8(column, cell, error);
}

static percep_status copy_texts(struct import *job, percep_error *error) {
    struct block *block = &job->data->block;
    const size_t texts = job->data->schema.texts, copies = job->data->copied.size;
    for (size_t row = 0; texts + copies && row < job->rows; row++) {
        for (size_t j = 0; j < texts + copies; j++)
            TRY(add_cell(j < texts ? source_of(job, ROLE_TEXT, j)
                                   : source_of(job, ROLE_UNUSED, j - texts),
                         row, &block->parts[PART_TEXT], error));
        block_end_ragged(block, PART_TEXT_STARTS, block->parts[PART_TEXT].size);
    }
    return need_memory(!block_failed(block), error);
}

/* Rows with no value form one group. */
static percep_status copy_groups(struct import *job, percep_error *error) {
    struct buffer *groups = &job->data->block.parts[PART_GROUPS];
    TRY(list_values(job, source_of(job, ROLE_GROUP, 0), error));
    TRY(need_memory(dictionary_add_all(&job->data->groups, &job->values), error));
    for (size_t row = 0; row < job->rows; row++) {
        const int32_t code = ((const int32_t *)job->codes.bytes)[row];
        const size_t group =
            code < 0 ? dictionary_add(&job->data->groups, span_of(""), 1) : (size_t)code;
        BUFFER_PUSH(groups, int32_t, (int32_t)group);
        TRY(need_memory(group != NONE && !groups->failed, error));
    }
    return PERCEP_OK;
}

static percep_status import(struct import *job, const percep_schema *model, percep_error *error) {
    for (size_t i = 0; i < job->count; i++) {
        struct span name = span_of(job->columns[i].name);
        if (unicode_valid_size(name) != name.size ||
            dictionary_find(&job->source.table.names, name) != NONE)
            return fail(error, PERCEP_BAD_DATA, "the name of column %zu is repeated or not UTF-8",
                        i + 1);
        TRY(need_memory(dictionary_add(&job->source.table.names, name, 0) != NONE, error));
    }
    const percep_table *table = job->table;
    if (table->labels && table->label_count != job->rows)
        return fail(error, PERCEP_BAD_DATA,
                    "inconsistent numbers of samples: %zu rows and %zu labels", job->rows,
                    table->label_count);
    if (table->stream && (!job->rows || !job->count))
        return fail(error, PERCEP_BAD_DATA, "the data frame is empty");
    TRY(need_memory(NEW(job->data->read_summary, 1), error));
    TRY(model ? match_schema(job, model, error) : make_schema(job, error));
    TRY(bind_finish(&job->source, job->data, error));
    TRY(list_sources(job, error));
    if (job->source.binding.grouped)
        TRY(copy_groups(job, error));
    job->data->block.rows = job->rows;
    job->data->block.type = PERCEP_FLOAT64;
    TRY(copy_numbers(job, error));
    TRY(copy_levels(job, model, error));
    TRY(copy_texts(job, error));
    TRY(data_settle(job->data, error));
    if (table->labels)
        TRY(percep_data_set_labels(job->data, table->labels, table->classes, table->class_count,
                                   error));
    for (size_t row = 0; table->labels && row < job->rows; row++)
        dictionary_entry(&job->data->schema.classes, (size_t)table->labels[row])->count++;
    TRY(review_columns(&job->request, &job->inference, job->data, error));
    warn_of_decisions(job);
    if (!schema_inputs(&job->data->schema))
        return fail(error, PERCEP_BAD_DATA,
                    "the data has no column to learn from, as all are left out");
    read_summary_free(job->data->read_summary);
    job->data->read_summary = nullptr;
    return PERCEP_OK;
}

static percep_status import_table(const percep_table *table, const struct arrow_column *declared,
                                  const percep_schema *schema, const percep_options *options,
                                  percep_data **data, percep_error *error) {
    percep_options defaults;
    TRY(need_memory(NEW(*data, 1), error));
    struct import job = {table,          declared,
                         table->columns, table->count,
                         table->rows,    .options = options_or_default(options, &defaults),
                         .data = *data};
    job.settings = *job.options;
    job.request = (struct request){.options = &job.settings,
                                   .schema = &job.data->schema,
                                   .model = schema,
                                   .labels_outside = true};
    job.source = (struct source){
        .request = &job.request,
        .table = {.name = "the data", .named = true, .complete = true, .point = '.'}};
    percep_status status = import(&job, schema, error);
    source_close(&job.source);
    buffer_free(&job.request.label_advice);
    inference_free(&job.inference);
    dictionary_free(&job.values);
    buffer_free(&job.codes);
    buffer_free(&job.meanings);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        buffer_free(&job.sources[role]);
    if (status != PERCEP_OK) {
        percep_data_free(*data);
        *data = nullptr;
    }
    return status;
}

percep_status percep_data_from_table(const percep_table *table, const percep_schema *schema,
                                     const percep_options *options, percep_data **data,
                                     percep_error *error) {
    if (!table->stream)
        return import_table(table, nullptr, schema, options, data, error);
    struct arrow_table arrow = {};
    *data = nullptr;
    percep_status status = arrow_read(table->stream, options ? options->threads : 0, &arrow, error);
    percep_table read = *table;
    read.columns = arrow.columns;
    read.count = arrow.count;
    read.rows = arrow.rows;
    if (status == PERCEP_OK)
        status = import_table(&read, arrow.owned, schema, options, data, error);
    arrow_table_free(&arrow);
    return status;
}

percep_status percep_data_from_columns(const percep_column *columns, size_t count, size_t rows,
                                       const percep_schema *schema, const percep_options *options,
                                       percep_data **data, percep_error *error) {
    return percep_data_from_table(&(percep_table){columns, count, .rows = rows}, schema, options,
                                  data, error);
}
