/* NumPy's .npy files: a header that is a Python dictionary, then the items. */
#include "base/number.h"
#include "read/table.h"

#include <math.h>
#include <utf8proc.h>

enum { MAGIC_BYTES = 6, MOST_HEADER_BYTES = 1 << 16, LONGEST_STRING = 256 };

static bool fits(struct reader *reader, struct span start) {
    return span_starts(start, "\x93numpy");
}

static percep_status damaged(const struct reader *reader, percep_error *error) {
    return fail(error, PERCEP_BAD_DATA, "%s: the NumPy header is damaged or cut short",
                reader->input.name);
}

/* What follows a key's colon. */
static struct span value_of(struct span header, const char *key) {
    const char *found = memmem(header.start, header.size, key, strlen(key));
    struct span rest = span_between(found ? found : span_end(header), span_end(header));
    span_take(&rest, ':');
    return span_trim(rest);
}

static bool parse_size(struct span text, size_t *size) {
    double value = 0;
    text = span_trim(text);
    bool valid = number_parse(text.start, text.size, '.', &value) && value >= 0 && value < 1e15;
    *size = valid ? (size_t)value : 0;
    return valid;
}

static percep_status take_type(struct reader *reader, struct span header, percep_error *error) {
    struct layout *layout = &reader->layout;
    struct span rest = value_of(header, "'descr'");
    bool simple = span_starts(rest, "'");
    span_take(&rest, '\'');
    struct span type = span_take(&rest, '\'');
    if (simple && type.size > 2 && parse_size(span_after(type, 2), &layout->item_size)) {
        layout->big_endian = type.start[0] == '>';
        layout->item_kind = type.start[1];
        if (span_among(span_after(type, 1), "f4|f8|i1|i2|i4|i8|u1|u2|u4|u8|b1") &&
            is_lower(layout->item_kind))
            return PERCEP_OK;
        layout->item_size *= sizeof(uint32_t);
        if (layout->item_kind == 'U' && reader->labels_only && layout->item_size &&
            layout->item_size <= 4 * LONGEST_STRING)
            return PERCEP_OK;
    }
    return fail(error, PERCEP_BAD_DATA,
                "%s holds items of type '%.*s'; save it as float32, float64 or integers",
                reader->input.name, SPAN_SHOWN(type));
}

static percep_status take_shape(struct reader *reader, struct span header, size_t *rows,
                                size_t *columns, percep_error *error) {
    struct layout *layout = &reader->layout;
    struct span rest = value_of(header, "'shape'");
    span_take(&rest, '(');
    struct span shape = span_take(&rest, ')');
    *columns = 1;
    if (!parse_size(span_take(&shape, ','), rows) ||
        (span_trim(shape).size && !parse_size(span_take(&shape, ','), columns)) ||
        span_trim(shape).size)
        return fail(error, PERCEP_BAD_DATA, "%s is not a matrix; reshape it to rows by columns",
                    reader->input.name);
    layout->row_bytes = *columns * layout->item_size;
    if (!*rows || !*columns)
        return fail(error, PERCEP_BAD_DATA, "%s has no rows or no columns", reader->input.name);
    if (*columns > MOST_COLUMNS || layout->row_bytes > MOST_RECORD_BYTES)
        return fail(error, PERCEP_BAD_DATA, "%s has %zu columns, which is past the limit",
                    reader->input.name, *columns);
    return __builtin_mul_overflow(*rows, layout->row_bytes, &layout->bytes_left)
               ? damaged(reader, error)
               : PERCEP_OK;
}

/* A file in Fortran order has no row until it is all read. */
static percep_status transpose(struct reader *reader, size_t rows, size_t columns,
                               percep_error *error) {
    const size_t size = reader->layout.item_size;
    struct buffer turned = {0};
    TRY(input_look(&reader->input, reader->layout.bytes_left + 1, error));
    struct span items = input_ahead(&reader->input);
    if (items.size != reader->layout.bytes_left)
        return PERCEP_OK; /* Reading the rows reports it. */
    TRY(need_memory(buffer_extend(&turned, items.size), error));
    for (size_t first = 0; first < rows; first += 64)
        for (size_t j = 0; j < columns; j++)
            for (size_t i = first; i < MIN(first + 64, rows); i++)
                memcpy(turned.bytes + (i * columns + j) * size, items.start + (j * rows + i) * size,
                       size);
    buffer_free(&reader->input.ahead.bytes);
    reader->input.ahead = (struct backlog){turned, 0};
    return PERCEP_OK;
}

static percep_status open_npy(struct reader *reader, percep_error *error) {
    struct input *input = &reader->input;
    struct layout *layout = &reader->layout;
    TRY(input_look(input, MOST_HEADER_BYTES, error));
    struct span start = input_ahead(input);
    if (!fits(reader, start) || start.size < MAGIC_BYTES + 6)
        return damaged(reader, error);
    size_t length_bytes = start.start[MAGIC_BYTES] == 1 ? 2 : 4, length = 0, rows = 0, columns = 0;
    memcpy(&length, start.start + MAGIC_BYTES + 2, length_bytes);
    start = span_after(start, MAGIC_BYTES + 2 + length_bytes);
    if (length > start.size)
        return damaged(reader, error);
    struct span header = {start.start, length};
    TRY(take_type(reader, header, error));
    TRY(take_shape(reader, header, &rows, &columns, error));
    input_skip(input, MAGIC_BYTES + 2 + length_bytes + length);
    if (span_starts(value_of(header, "'fortran_order'"), "true"))
        TRY(transpose(reader, rows, columns, error));
    TRY(input_look(input, layout->row_bytes, error));
    if (input_ahead(input).size < layout->row_bytes)
        return damaged(reader, error);
    layout->dialect = (struct dialect){.separator = ',', .point = '.'};
    for (size_t j = 0; j < columns; j++) {
        TRY(layout_add_name(layout, span_of(""), error));
        BUFFER_PUSH(&layout->declared, char, KIND_NUMBER);
    }
    return columns_settle(reader, NULL, error);
}

static inline uint64_t item_bits(const char *item, size_t size, bool big_endian) {
    uint64_t bits = 0;
    if (size == 8)
        memcpy(&bits, item, 8);
    else if (size == 4)
        memcpy(&bits, item, 4);
    else
        bits = (uint8_t)item[0] | (size == 2 ? (uint64_t)(uint8_t)item[1] << 8 : 0);
    return big_endian ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
}

static inline double item_value(const char *item, char kind, size_t size, bool big_endian) {
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } as = {item_bits(item, size, big_endian)};
    if (kind == 'f')
        return size == sizeof(float) ? as.narrow : as.wide;
    size_t spare = 64 - 8 * size;
    return kind == 'i' ? (double)((int64_t)(as.bits << spare) >> spare) : (double)as.bits;
}

/* False if one is infinite. */
static bool take_run(const struct layout *layout, const char *items, size_t count, double *out) {
    const size_t size = layout->item_size;
    if (layout->item_kind == 'f' && !layout->big_endian && size == sizeof(float))
        for (size_t i = 0; i < count; i++)
            out[i] = item_value(items + i * sizeof(float), 'f', sizeof(float), false);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = item_value(items + i * size, layout->item_kind, size, layout->big_endian);
    bool infinite = false;
    for (size_t i = 0; i < count; i++)
        infinite |= fabs(out[i]) == INFINITY;
    return !infinite;
}

/* Writes an item as the cell that a text file would have. */
static struct span item_text(const struct layout *layout, const char *item, char **room) {
    char *start = *room;
    if (layout->item_kind == 'U') {
        for (size_t i = 0; i < layout->item_size; i += sizeof(uint32_t)) {
            int32_t code = (int32_t)item_bits(item + i, sizeof(uint32_t), layout->big_endian);
            if (code && utf8proc_codepoint_valid(code))
                *room += utf8proc_encode_char(code, (utf8proc_uint8_t *)*room);
        }
    } else {
        double value = item_value(item, layout->item_kind, layout->item_size, layout->big_endian);
        bool single =
            layout->item_kind == 'f' && layout->item_size == sizeof(float) && value != floor(value);
        *room = stpcpy(start,
                       (single ? number_format_single((float)value) : number_format(value)).text);
    }
    return span_between(start, *room);
}

static percep_status parse(const struct reader *reader, struct chunk *chunk, percep_error *error) {
    const struct layout *layout = &reader->layout;
    const size_t width = layout->names.size;
    TRY(need_memory(
        buffer_reserve(&chunk->room, width * (sizeof(struct number_text) + layout->item_size)),
        error));
    struct row row = {.reader = reader, .chunk = chunk};
    for (size_t at = 0; at + layout->row_bytes <= chunk->text.size; at += layout->row_bytes) {
        char *room = chunk->room.bytes;
        TRY(row_begin(&row, chunk->text.bytes + at, error));
        bool finite = true;
        for (size_t j = 0; j < width;) {
            const struct destination *next = &layout->columns[j];
            const char *item = row.start + j * layout->item_size;
            if (next->run && finite)
                finite = take_run(layout, item, next->run, row.numbers + next->place);
            if (next->run && finite) {
                j += next->run;
                continue;
            }
            TRY(row_take(&row, j++, item_text(layout, item, &room), error));
        }
        TRY(row_end(&row, error));
    }
    return PERCEP_OK;
}

static size_t whole(const struct layout *layout, struct span text) {
    return text.size / layout->row_bytes * layout->row_bytes;
}

const struct format npy_format = {"npy", fits, open_npy, whole, parse, true};
