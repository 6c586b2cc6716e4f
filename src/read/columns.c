/* Data copied from a caller's table. Its strings are read as a file's are with --spelling exact or,
 * for a model that folds spellings, as that model's file was. */
#include "base/number.h"
#include "base/unicode.h"
#include "data/data.h"
#include "data/kinds.h"
#include "data/select.h"
#include "read/spelling.h"

#include <math.h>

struct import {
    const percep_column *columns;
    size_t count, rows;
    const percep_options *options;
    percep_data *data;
    struct dictionary names;
    struct buffer sources[ROLE_COUNT]; /* for each input of a role, its column among the caller's */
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
    if (text.size <= 1 && is_missing_mark(text))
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

/* A mark such as "?" among numbers makes most table readers keep the whole column as strings. */
static bool holds_numbers_with_marks(const percep_column *column) {
    size_t marks = 0;
    for (size_t i = 0; i < column->level_count; i++) {
        struct span text = span_trim(span_of(column->levels[i]));
        double number = 0;
        if (is_missing_mark(text))
            marks++;
        else if (!number_parse(text.start, text.size, '.', &number))
            return false;
    }
    return marks && marks < column->level_count;
}

static percep_status choose_role(struct import *job, size_t index, uint8_t *role,
                                 percep_error *error) {
    const percep_column *column = &job->columns[index];
    *role = ROLE_NUMBER;
    if (column->numbers || holds_numbers_with_marks(column))
        return PERCEP_OK;
    TRY(list_values(job, column, error));
    enum kind kind = kind_of_strings(span_of(column->name), &job->values);
    *role = kind == KIND_CATEGORY                  ? ROLE_CATEGORY
            : kind == KIND_TEXT || job->count == 1 ? ROLE_TEXT
                                                   : ROLE_UNUSED;
    if (*role == ROLE_UNUSED)
        warn_user(&job->options->listener, "left out column '%s', which holds %s", column->name,
                  kind == KIND_DATE ? "dates" : "identifiers");
    return PERCEP_OK;
}

static percep_status make_schema(struct import *job, uint8_t *roles, percep_error *error) {
    percep_schema *schema = &job->data->schema;
    TRY(select_roles(&job->names, job->options, roles, error));
    for (size_t i = 0; i < job->count; i++) {
        if (roles[i] == NO_ROLE)
            TRY(choose_role(job, i, &roles[i], error));
        if (roles[i] >= ROLE_LABEL)
            return fail(error, PERCEP_BAD_USAGE, "--%s is for files only", role_names[roles[i]]);
        TRY(need_memory(schema_add_column(schema, dictionary_span(&job->names, i), roles[i]),
                        error));
        BUFFER_PUSH(&job->sources[roles[i]], size_t, i);
    }
    schema->named = schema->exact = true;
    if (!(schema->numbers + schema->categories + schema->texts))
        return fail(error, PERCEP_BAD_DATA, "no column is left to learn from");
    return need_memory(schema_finish(schema), error);
}

/* By name or, where the model has no names to go by, in order. */
static percep_status match_schema(struct import *job, const percep_schema *model,
                                  percep_error *error) {
    percep_schema *schema = &job->data->schema;
    TRY(need_memory(schema_copy_columns(schema, model) && schema_copy_levels(schema, model),
                    error));
    size_t inputs = model->numbers + model->categories + model->texts, next = 0;
    bool by_name = model->named && (inputs > 1 || job->count > 1);
    bool with_unused = job->count != inputs, with_label = job->count == model->names.size;
    if (!by_name && with_unused && !with_label && job->count + 1 != model->names.size)
        return fail(error, PERCEP_BAD_DATA, "the model needs %zu columns, and the data has %zu",
                    inputs, job->count);
    for (size_t i = 0; i < (model->names.size ? model->names.size : inputs); i++) {
        enum role role = model->names.size ? schema_role(model, i) : ROLE_NUMBER;
        size_t source = next;
        bool is_input = role >= ROLE_NUMBER && role <= ROLE_TEXT;
        next += is_input || (with_unused && (with_label || role != ROLE_LABEL));
        if (is_input && by_name)
            source = column_named(&job->names, dictionary_span(&model->names, i));
        if (is_input && source >= job->count)
            return fail(error, PERCEP_BAD_DATA, "the data lacks the model's column '%s'",
                        dictionary_name(&model->names, i));
        BUFFER_PUSH(&job->sources[role], size_t, source);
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
        if (dictionary_count(&job->values, i) && !is_missing_mark(text) &&
            !number_parse(text.start, text.size, '.', &numbers[i]))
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
    return PERCEP_OK;
}

/* Other spellings are prepared only once a value fails to match as it stands. */
static percep_status find_levels(struct import *job, struct spelling *spelling, int32_t *levels,
                                 percep_error *error) {
    for (size_t i = 0; i < job->values.size; i++) {
        struct span text = dictionary_span(&job->values, i);
        size_t level = dictionary_find(spelling->values, text);
        levels[i] = level == NONE ? CODE_UNSEEN : (int32_t)level;
        if (level != NONE || job->data->schema.exact || !dictionary_count(&job->values, i))
            continue;
        if (!spelling->known)
            TRY(spelling_seed(spelling, error));
        if (is_missing_mark(text))
            levels[i] = CODE_MISSING;
        else
            TRY(spelling_find(spelling, text, &levels[i], error));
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
        for (size_t row = 0; row < job->rows; row++)
            out[row * columns + j] = codes[row] < 0 ? CODE_MISSING : levels[codes[row]];
    }
    return PERCEP_OK;
}

static percep_status copy_texts(struct import *job, percep_error *error) {
    struct block *block = &job->data->block;
    const size_t columns = job->data->schema.texts;
    for (size_t row = 0; columns && row < job->rows; row++) {
        for (size_t j = 0; j < columns; j++) {
            const percep_column *column = source_of(job, ROLE_TEXT, j);
            TRY(need_known_code(column, row, error));
            int64_t code = column->numbers ? -1 : column->codes[row];
            struct number_text number = {""};
            if (column->numbers && !isnan(column->numbers[row]))
                number = number_format(column->numbers[row]);
            struct span text =
                span_of((size_t)code < column->level_count ? column->levels[code] : number.text);
            TRY(need_utf8(column, text, error));
            buffer_add(&block->parts[PART_TEXT], text.start, text.size + 1);
        }
        block_end_ragged(block, PART_TEXT_STARTS, block->parts[PART_TEXT].size);
    }
    return need_memory(!block_failed(block), error);
}

static percep_status import(struct import *job, const percep_schema *model, percep_error *error) {
    for (size_t i = 0; i < job->count; i++) {
        struct span name = span_of(job->columns[i].name);
        if (unicode_valid_size(name) != name.size || dictionary_find(&job->names, name) != NONE)
            return fail(error, PERCEP_BAD_DATA, "the name of column %zu is repeated or not UTF-8",
                        i + 1);
        TRY(need_memory(dictionary_add(&job->names, name, 0) != NONE, error));
    }
    uint8_t *roles = allocate(job->count, 1);
    TRY(need_memory(roles, error));
    percep_status status = model ? match_schema(job, model, error) : make_schema(job, roles, error);
    free(roles);
    TRY(status);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        TRY(need_memory(!job->sources[role].failed, error));
    job->data->block.rows = job->rows;
    job->data->block.type = PERCEP_FLOAT64;
    TRY(copy_numbers(job, error));
    TRY(copy_levels(job, model, error));
    TRY(copy_texts(job, error));
    return data_settle(job->data, error);
}

percep_status percep_data_from_columns(const percep_column *columns, size_t count, size_t rows,
                                       const percep_schema *schema, const percep_options *options,
                                       percep_data **data, percep_error *error) {
    percep_options defaults;
    TRY(need_memory(NEW(*data, 1), error));
    struct import job = {.columns = columns,
                         .count = count,
                         .rows = rows,
                         .options = options_or_default(options, &defaults),
                         .data = *data};
    percep_status status = import(&job, schema, error);
    dictionary_free(&job.names);
    dictionary_free(&job.values);
    buffer_free(&job.codes);
    buffer_free(&job.meanings);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        buffer_free(&job.sources[role]);
    if (status != PERCEP_OK) {
        percep_data_free(*data);
        *data = NULL;
    }
    return status;
}
