/* NumPy's .npy files: a header that is a Python dictionary, then the items. */
#include "base/number.h"
#include "io/format.h"

#include <math.h>
#include <stdckdint.h>
#include <stdio.h>
#include <utf8proc.h>

enum { MAGIC_BYTES = 6, MOST_HEADER_BYTES = 1 << 16, LONGEST_STRING = 256 };

struct npy {
    size_t item_size, row_bytes, bytes_left;
    char item_kind;
    bool big_endian;
};

static bool fits(struct source *source, struct span start) {
    return span_starts(start, "\x93numpy");
}

static percep_status damaged(const struct source *source, percep_error *error) {
    return fail(error, PERCEP_BAD_DATA, "%s: the NumPy header is damaged or cut short",
                source->table.name);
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

static percep_status take_type(struct source *source, struct span header, percep_error *error) {
    struct npy *npy = source->state;
    struct span rest = value_of(header, "'descr'");
    bool simple = span_starts(rest, "'");
    span_take(&rest, '\'');
    struct span type = span_take(&rest, '\'');
    if (simple && type.size > 2 && parse_size(span_after(type, 2), &npy->item_size)) {
        npy->big_endian = type.start[0] == '>';
        npy->item_kind = type.start[1];
        if (span_among(span_after(type, 1), "f2|f4|f8|i1|i2|i4|i8|u1|u2|u4|u8|b1") &&
            is_lower(npy->item_kind))
            return PERCEP_OK;
        npy->item_size *= sizeof(uint32_t);
        if (npy->item_kind == 'U' && source->request->labels_only && npy->item_size &&
            npy->item_size <= 4 * LONGEST_STRING)
            return PERCEP_OK;
    }
    return fail(error, PERCEP_BAD_DATA,
                "%s holds items of type '%.*s'; save it as float32, float64 or integers",
                source->table.name, SPAN_SHOWN(type));
}

static percep_status take_shape(struct source *source, struct span header, size_t *rows,
                                size_t *columns, percep_error *error) {
    struct npy *npy = source->state;
    struct span rest = value_of(header, "'shape'");
    span_take(&rest, '(');
    struct span shape = span_take(&rest, ')');
    *columns = 1;
    size_t samples = 0;
    if (!parse_size(span_take(&shape, ','), rows) ||
        (span_trim(shape).size && !parse_size(span_take(&shape, ','), columns)) ||
        (span_trim(shape).size && (!parse_size(span_take(&shape, ','), &samples) || !samples ||
                                   samples > MOST_COLUMNS || *columns > MOST_COLUMNS)) ||
        span_trim(shape).size)
        return fail(error, PERCEP_BAD_DATA, "%s is not a matrix; reshape it to rows by columns",
                    source->table.name);
    const struct request *request = source->request;
    if (samples && ((request->needs_labels && !request->labels_outside) ||
                    span_starts(value_of(header, "'fortran_order'"), "true")))
        return fail(
            error, PERCEP_BAD_DATA,
            "%s is not a matrix; as rows by channels by samples, it needs C order and --labels",
            source->table.name);
    source->table.channels = samples ? *columns : 0;
    *columns *= MAX(samples, 1);
    npy->row_bytes = *columns * npy->item_size;
    if (!*rows || !*columns)
        return fail(error, PERCEP_BAD_DATA, "%s has no rows or no columns", source->table.name);
    if (*columns > MOST_COLUMNS || npy->row_bytes > MOST_RECORD_BYTES)
        return fail(error, PERCEP_BAD_DATA, "%s has %zu columns, which is past the limit",
                    source->table.name, *columns);
    return ckd_mul(&npy->bytes_left, *rows, npy->row_bytes) ? damaged(source, error) : PERCEP_OK;
}

/* A file in Fortran order has no row until it is all read. */
static percep_status transpose(struct source *source, size_t rows, size_t columns,
                               percep_error *error) {
    const struct npy *npy = source->state;
    const size_t size = npy->item_size;
    struct buffer turned = {};
    TRY(input_look(&source->input, npy->bytes_left + 1, error));
    struct span items = input_ahead(&source->input);
    if (items.size != npy->bytes_left)
        return PERCEP_OK; /* Reading the rows reports it. */
    TRY(need_memory(buffer_extend(&turned, items.size), error));
    for (size_t first = 0; first < rows; first += 64)
        for (size_t j = 0; j < columns; j++)
            for (size_t i = first; i < MIN(first + 64, rows); i++)
                memcpy(turned.bytes + (i * columns + j) * size, items.start + (j * rows + i) * size,
                       size);
    buffer_free(&source->input.ahead.bytes);
    source->input.ahead = (struct backlog){turned, 0};
    return PERCEP_OK;
}

static percep_status open_npy(struct source *source, percep_error *error) {
    struct input *input = &source->input;
    struct npy *npy = source->state;
    TRY(input_look(input, MOST_HEADER_BYTES, error));
    struct span start = input_ahead(input);
    if (!fits(source, start) || start.size < MAGIC_BYTES + 6)
        return damaged(source, error);
    size_t length_bytes = start.start[MAGIC_BYTES] == 1 ? 2 : 4, length = 0, rows = 0, columns = 0;
    memcpy(&length, start.start + MAGIC_BYTES + 2, length_bytes);
    start = span_after(start, MAGIC_BYTES + 2 + length_bytes);
    if (length > start.size)
        return damaged(source, error);
    struct span header = {start.start, length};
    TRY(take_type(source, header, error));
    TRY(take_shape(source, header, &rows, &columns, error));
    input_skip(input, MAGIC_BYTES + 2 + length_bytes + length);
    if (span_starts(value_of(header, "'fortran_order'"), "true"))
        TRY(transpose(source, rows, columns, error));
    TRY(input_look(input, npy->row_bytes, error));
    if (input_ahead(input).size < npy->row_bytes)
        return damaged(source, error);

    for (size_t j = 0; j < columns; j++) {
        TRY(table_add_column(&source->table, span_of(""), error));
        BUFFER_PUSH(&source->table.declared, char, KIND_NUMBER);
    }
    return PERCEP_OK;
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
    if (kind == 'f' && size == 2)
        return half_value((uint16_t)as.bits);
    if (kind == 'f')
        return size == sizeof(float) ? as.narrow : as.wide;
    size_t spare = 64 - 8 * size;
    return kind == 'i' ? (double)((int64_t)(as.bits << spare) >> spare) : (double)as.bits;
}

/* False if one is infinite. */
static bool take_run(const struct npy *npy, const char *items, size_t count, double *out) {
    const size_t size = npy->item_size;
    if (npy->item_kind == 'f' && !npy->big_endian && size == sizeof(float))
        for (size_t i = 0; i < count; i++)
            out[i] = item_value(items + i * sizeof(float), 'f', sizeof(float), false);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = item_value(items + i * size, npy->item_kind, size, npy->big_endian);
    bool infinite = false;
    for (size_t i = 0; i < count; i++)
        infinite |= fabs(out[i]) == INFINITY;
    return !infinite;
}

/* Writes an item as the cell that a text file would have. */
static struct span item_text(const struct npy *npy, const char *item, char **room) {
    char *start = *room;
    if (npy->item_kind == 'U') {
        for (size_t i = 0; i < npy->item_size; i += sizeof(uint32_t)) {
            int32_t code = (int32_t)item_bits(item + i, sizeof(uint32_t), npy->big_endian);
            if (code && utf8proc_codepoint_valid(code))
                *room += utf8proc_encode_char(code, (utf8proc_uint8_t *)*room);
        }
    } else if (npy->item_kind != 'f' &&
               npy->item_size == 8) { /* A double would merge large ones. */
        const uint64_t bits = item_bits(item, 8, npy->big_endian);
        const bool negative = npy->item_kind == 'i' && bits >> 63;
        *room += sprintf(start, "%s%llu", negative ? "-" : "",
                         (unsigned long long)(negative ? -bits : bits));
    } else {
        double value = item_value(item, npy->item_kind, npy->item_size, npy->big_endian);
        bool single =
            npy->item_kind == 'f' && npy->item_size == sizeof(float) && value != floor(value);
        *room = stpcpy(start,
                       (single ? number_format_single((float)value) : number_format(value)).text);
    }
    return span_between(start, *room);
}

static percep_status parse(const struct source *source, struct chunk *chunk, percep_error *error) {
    const struct npy *npy = source->state;
    const size_t width = source->table.names.size;
    TRY(need_memory(
        buffer_reserve(&chunk->room, width * (sizeof(struct number_text) + npy->item_size)),
        error));
    struct row row = {.source = source, .chunk = chunk};
    for (size_t at = 0; at + npy->row_bytes <= chunk->text.size; at += npy->row_bytes) {
        char *room = chunk->room.bytes;
        TRY(row_begin(&row, chunk->text.bytes + at, error));
        bool finite = true;
        for (size_t j = 0; j < width;) {
            const struct destination *next = &source->binding.columns[j];
            const char *item = row.start + j * npy->item_size;
            if (next->run && finite)
                finite = take_run(npy, item, next->run, row.numbers + next->place);
            if (next->run && finite) {
                j += next->run;
                continue;
            }
            TRY(row_take(&row, j++, item_text(npy, item, &room), error));
        }
        TRY(row_end(&row, error));
    }
    return PERCEP_OK;
}

static size_t whole(const struct source *source, struct span bytes) {
    const struct npy *npy = source->state;
    return bytes.size / npy->row_bytes * npy->row_bytes;
}

static percep_status next(struct source *source, struct chunk *chunk, percep_error *error) {
    struct npy *npy = source->state;
    TRY(chunk_read(source, chunk, whole, error));
    const size_t size = chunk->text.size;
    if (size > npy->bytes_left || (chunk->last && size < npy->bytes_left))
        return fail(error, PERCEP_BAD_DATA, "%s is %s than its header says", source->table.name,
                    size > npy->bytes_left ? "longer" : "shorter");
    npy->bytes_left -= size;
    chunk->records = size / npy->row_bytes;
    return PERCEP_OK;
}

const struct format npy_format = {.name = "npy",
                                  .binary = true,
                                  .state_size = sizeof(struct npy),
                                  .fits = fits,
                                  .open = open_npy,
                                  .next = next,
                                  .parse = parse};
