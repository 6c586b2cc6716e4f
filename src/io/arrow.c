#include "io/arrow.h"

#include <math.h>
#include <stdio.h>

#include "base/decimal.h"
#include "io/arrow_abi.h"
#include "io/dates.h"
#include "parallel/pipeline.h"

struct batch {
    struct arrow_table *table;
    const struct ArrowSchema *schema;
    const struct ArrowArray *array;
};

static bool is_string(const char *format) {
    return !strcmp(format, "u") || !strcmp(format, "U") || !strcmp(format, "vu");
}

static bool is_number(const char *format) {
    return (!format[1] && strchr("nbcCsSiIlLefg", format[0])) || !strncmp(format, "d:", 2) ||
           !strncmp(format, "tD", 2);
}

static enum kind kind_of(const struct ArrowSchema *schema) {
    const char *format = schema->dictionary ? schema->dictionary->format : schema->format;
    if (is_string(format) || is_number(format))
        return schema->dictionary ? KIND_CATEGORY : is_string(format) ? KIND_EMPTY : KIND_NUMBER;
    return format[0] == 't' && strchr("dts", format[1]) && !schema->dictionary ? KIND_DATE
                                                                               : KIND_ANNOTATION;
}

static bool bit_at(const void *bits, size_t at) {
    return ((const uint8_t *)bits)[at / 8] >> at % 8 & 1;
}

/* `at` includes the array's offset. */
static bool is_null(const struct ArrowArray *array, size_t at) {
    return !array->n_buffers ||
           (array->null_count && array->buffers[0] && !bit_at(array->buffers[0], at));
}

/* "d:PRECISION,SCALE" with an optional ",BITS". The value is a signed integer of that many. */
static double decimal_at(const char *format, const void *values, size_t at) {
    char *rest = strchr(format, ',');
    const long scale = rest ? strtol(rest + 1, &rest, 10) : 0;
    const size_t words = rest && *rest == ',' ? strtoul(rest + 1, nullptr, 10) / 32 : 4;
    const uint32_t *own = (const uint32_t *)values + at * words;
    double value = (int32_t)own[words - 1];
    for (size_t i = words - 1; i-- > 0;)
        value = value * 0x1p32 + own[i];
    return scale < 0 ? value * decimal_scale((size_t)-scale) : value / decimal_scale((size_t)scale);
}

static inline double number_at(const char *format, const void *values, size_t at) {
    switch (format[0]) {
    case 'g':
        return ((const double *)values)[at];
    case 'f':
        return ((const float *)values)[at];
    case 'e':
        return half_value(((const uint16_t *)values)[at]);
    case 'b':
        return bit_at(values, at);
    case 'c':
        return ((const int8_t *)values)[at];
    case 'C':
        return ((const uint8_t *)values)[at];
    case 's':
        return ((const int16_t *)values)[at];
    case 'S':
        return ((const uint16_t *)values)[at];
    case 'i':
        return ((const int32_t *)values)[at];
    case 'I':
        return ((const uint32_t *)values)[at];
    case 'L':
        return (double)((const uint64_t *)values)[at];
    case 'd':
        return decimal_at(format, values, at);
    default:
        return (double)((const int64_t *)values)[at];
    }
}

static struct span string_at(const char *format, const struct ArrowArray *array, size_t at) {
    enum { INLINE_BYTES = 12 };
    if (format[0] ==
        'v') { /* A view is a length, then the bytes or else a prefix, a buffer and a place. */
        const int32_t *view = (const int32_t *)array->buffers[1] + 4 * at;
        return (struct span){view[0] <= INLINE_BYTES
                                 ? (const char *)(view + 1)
                                 : (const char *)array->buffers[2 + view[2]] + view[3],
                             (size_t)view[0]};
    }
    const char *type = format[0] == 'u' ? "i" : "l",
               *bytes = array->buffers[2] ? array->buffers[2] : "";
    return span_between(bytes + (size_t)number_at(type, array->buffers[1], at),
                        bytes + (size_t)number_at(type, array->buffers[1], at + 1));
}

/* Dates count days (tdD) or thousandths (tdm). Times (tt) and timestamps (ts) name their unit. */
static struct number_text date_at(const char *format, const void *values, size_t at) {
    const char unit = format[2];
    const bool narrow = unit == 'D' || (format[1] == 't' && strchr("sm", unit));
    const double seconds = number_at(narrow ? "i" : "l", values, at) * (unit == 'D'   ? DAY_SECONDS
                                                                        : unit == 's' ? 1
                                                                        : unit == 'm' ? 1e-3
                                                                        : unit == 'u' ? 1e-6
                                                                                      : 1e-9);
    return format[1] == 't' ? time_format(seconds) : date_format(seconds);
}

/* The cell as a file would have it. */
static struct span text_at(const char *format, const struct ArrowArray *array, size_t at,
                           struct number_text *room) {
    if (is_string(format))
        return string_at(format, array, at);
    if (!strcmp(format, "l"))
        (void)snprintf(room->text, sizeof room->text, "%lld",
                       (long long)((const int64_t *)array->buffers[1])[at]);
    else
        *room = is_number(format) ? number_format(number_at(format, array->buffers[1], at))
                                  : date_at(format, array->buffers[1], at);
    return span_of(room->text);
}

static percep_status take_column(void *context, size_t worker, size_t j, percep_error *error) {
    const struct batch *batch = context;
    const struct ArrowSchema *schema = batch->schema->children[j];
    const struct ArrowArray *array = batch->array->children[j], *levels = array->dictionary;
    struct arrow_column *column = &batch->table->owned[j];
    const size_t rows = (size_t)batch->array->length,
                 first = (size_t)(batch->array->offset + array->offset);
    const bool numeric = column->kind == KIND_NUMBER;
    void *out = buffer_extend(&column->items, rows * (numeric ? sizeof(double) : sizeof(int32_t)));
    TRY(need_memory(out, error));
    for (size_t i = 0; numeric && i < rows; i++)
        ((double *)out)[i] = schema->format[0] == 'n' || is_null(array, first + i)
                                 ? NAN
                                 : number_at(schema->format, array->buffers[1], first + i);
    for (size_t i = 0; !numeric && i < rows; i++) {
        int32_t *code = (int32_t *)out + i;
        struct number_text room;
        *code = -1;
        if (column->kind == KIND_ANNOTATION || is_null(array, first + i))
            continue;
        const size_t at = levels
                              ? (size_t)levels->offset +
                                    (size_t)number_at(schema->format, array->buffers[1], first + i)
                              : first + i;
        if (levels && is_null(levels, at))
            continue;
        *code =
            (int32_t)dictionary_add(&column->levels,
                                    text_at(levels ? schema->dictionary->format : schema->format,
                                            levels ? levels : array, at, &room),
                                    1);
        TRY(need_memory(*code >= 0, error));
    }
    return PERCEP_OK;
}

static percep_status refuse_stream(struct ArrowArrayStream *stream, percep_error *error) {
    const char *reason = stream->get_last_error(stream);
    return fail(error, PERCEP_BAD_DATA, "the frame could not be read: %s",
                reason ? reason : "no reason was given");
}

static percep_status point_columns(const struct ArrowSchema *schema, struct arrow_table *table,
                                   percep_error *error) {
    for (size_t j = 0; j < table->count; j++) {
        buffer_text(&table->names, schema->children[j]->name ? schema->children[j]->name : "");
        buffer_add(&table->names, "", 1);
    }
    TRY(need_memory(!table->names.failed, error));
    const char *name = table->names.bytes;
    for (size_t j = 0; j < table->count; j++, name += strlen(name) + 1) {
        struct arrow_column *own = &table->owned[j];
        for (size_t i = 0; i < own->levels.size; i++) {
            if (strlen(dictionary_name(&own->levels, i)) != dictionary_span(&own->levels, i).size)
                return fail(error, PERCEP_BAD_DATA,
                            "column '%s' has a string with the NUL character", name);
            BUFFER_PUSH(&own->names, const char *, dictionary_name(&own->levels, i));
        }
        TRY(need_memory(!own->names.failed, error));
        table->columns[j] =
            own->kind == KIND_NUMBER
                ? (percep_column){name, .numbers = (const double *)own->items.bytes}
                : (percep_column){name, nullptr, (const int32_t *)own->items.bytes,
                                  (const char *const *)own->names.bytes, own->levels.size};
    }
    return PERCEP_OK;
}

static percep_status read_batches(struct ArrowArrayStream *stream, const struct ArrowSchema *schema,
                                  size_t threads, struct arrow_table *table, percep_error *error) {
    enum { WORK_PER_CELL = 32 };
    if (strcmp(schema->format, "+s") != 0)
        return fail(error, PERCEP_BAD_DATA, "this is one column, where a table is needed");
    TRY(need_memory(NEW(table->owned, (size_t)schema->n_children) &&
                        NEW(table->columns, (size_t)schema->n_children),
                    error));
    table->count = (size_t)schema->n_children;
    for (size_t j = 0; j < table->count; j++) {
        /* A double cannot hold every long identifier. */
        const struct ArrowSchema *child = schema->children[j];
        const bool long_codes = !strcmp(child->format, "l") && child->name &&
                                named_like_identifier(span_of(child->name));
        table->owned[j].kind = long_codes ? KIND_EMPTY : kind_of(child);
    }
    for (;;) {
        struct ArrowArray array;
        if (stream->get_next(stream, &array))
            return refuse_stream(stream, error);
        if (!array.release)
            return point_columns(schema, table, error);
        struct pipeline pipeline = {
            .context = &(struct batch){table, schema, &array},
            .workers =
                pipeline_workers(threads, (size_t)array.length * table->count * WORK_PER_CELL),
            .pieces = table->count,
            .work = take_column};
        const percep_status status = pipeline_run(&pipeline, error);
        table->rows += (size_t)array.length;
        array.release(&array);
        TRY(status);
    }
}

percep_status arrow_read(struct ArrowArrayStream *stream, size_t threads, struct arrow_table *table,
                         percep_error *error) {
    struct ArrowSchema schema;
    if (stream->get_schema(stream, &schema))
        return refuse_stream(stream, error);
    const percep_status status = read_batches(stream, &schema, threads, table, error);
    schema.release(&schema);
    return status;
}

void arrow_table_free(struct arrow_table *table) {
    for (size_t j = 0; j < table->count; j++) {
        buffer_free(&table->owned[j].items);
        buffer_free(&table->owned[j].names);
        dictionary_free(&table->owned[j].levels);
    }
    free(table->owned);
    free(table->columns);
    buffer_free(&table->names);
}
