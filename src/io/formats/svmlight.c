/* svmlight and LIBSVM files: a label, then pairs of index:value. An index is taken as it is. */
#include "base/number.h"
#include "io/cells.h"
#include "io/format.h"

#include <math.h>

enum { MOST_INDEX = INT32_MAX - 1 };

static const struct dialect words = {.separator = ' ', .form = LINES_LABELLED};

/* Empty at the end of the line or at a comment. */
static struct span take_word(struct cursor *cursor) {
    struct span word = cells_take(&words, cursor);
    const char *comment = memchr(word.start, '#', word.size);
    if (!comment)
        return word;
    while (!is_line_end(*cursor->at))
        cursor->at++;
    return span_between(word.start, comment);
}

static bool is_pair(struct span word) {
    size_t digits = 0;
    while (digits < word.size && is_digit(word.start[digits]))
        digits++;
    return span_starts(word, "qid:") ||
           (digits && digits + 1 < word.size && word.start[digits] == ':' &&
            !memchr(word.start + digits + 1, ':', word.size - digits - 1) &&
            !memchr(word.start, ',', word.size));
}

/* As "age:3" or "2:0,5" after a numeric label: better refused here than read as words. */
static bool is_broken_pair(struct span label, struct span word) {
    double number = 0;
    span_take(&word, ':');
    return number_parse(label.start, label.size, '.', &number) &&
           (number_parse(word.start, word.size, '.', &number) ||
            number_parse(word.start, word.size, ',', &number));
}

static bool fits(struct source *source, struct span start) {
    enum { LINES_TRIED = 200 };
    /* Rows that are all labels have no pair to know them by. */
    if (source->request->schema->indexed && !memchr(start.start, ',', start.size))
        return true;
    struct cursor cursor = cursor_on(start, nullptr);
    size_t pairs = 0, others = 0;
    for (size_t line = 0; line < LINES_TRIED && cells_seek_record(&words, &cursor);) {
        struct span first = take_word(&cursor);
        pairs += is_pair(first);
        others += !is_pair(first) && first.size > 32 && !is_digit(*first.start);
        for (struct span word = take_word(&cursor); word.size; word = take_word(&cursor))
            ++*(is_pair(word) || is_broken_pair(first, word) ? &pairs : &others);
        line += first.size && pairs + others; /* Comments and bare labels say nothing. */
    }
    return pairs > others;
}

static percep_status open_svmlight(struct source *source, percep_error *error) {
    source->table.indexed = source->table.sparse = true;
    struct cursor cursor = cursor_on(source_head(source), nullptr);
    while (!source->table.target && cells_seek_record(&words, &cursor)) {
        const struct span first = take_word(&cursor);
        source->table.target = memchr(first.start, ',', first.size) ? TARGET_SET : TARGET_CLASS;
        cursor.at += strcspn(cursor.at, "\r\n");
    }
    return source_refuse_column_options(source, "svmlight", error);
}

static percep_status take_pair(struct row *row, struct span word, percep_error *error) {
    struct span value = word, index = span_take(&value, ':');
    double position = 0, number = 0;
    if (span_among(index, "qid"))
        return PERCEP_OK;
    if (!number_parse(index.start, index.size, '.', &position) || position < 0 ||
        position != floor(position) || !number_parse(value.start, value.size, '.', &number))
        return fail_in_row(row, error, "'%.*s' is not a whole index, a colon and a finite number",
                           SPAN_SHOWN(word));
    if (position > MOST_INDEX)
        return fail_in_row(row, error, "index %.*s is past the limit of %d", SPAN_SHOWN(index),
                           MOST_INDEX);
    row_take_entry(row, (size_t)position, number);
    return PERCEP_OK;
}

static percep_status take_pairs(struct row *row, struct cursor *cursor, percep_error *error) {
    struct buffer *indices = &row->chunk->block.parts[PART_INDICES],
                  *values = &row->chunk->block.parts[PART_VALUES];
    for (;;) {
        size_t most = (size_t)(cursor->end - cursor->at) / strlen(" 1:1") + 1;
        TRY(need_memory(buffer_reserve(indices, most * sizeof(uint32_t)) &&
                            buffer_reserve(values, most * sizeof(double)),
                        error));
        size_t count = number_parse_pairs(&cursor->at, cursor->end,
                                          (uint32_t *)(indices->bytes + indices->size),
                                          (double *)(values->bytes + values->size));
        indices->size += count * sizeof(uint32_t);
        values->size += count * sizeof(double);
        struct span word = take_word(cursor);
        if (!word.size)
            return PERCEP_OK;
        TRY(take_pair(row, word, error));
    }
}

static percep_status parse(const struct source *source, struct chunk *chunk, percep_error *error) {
    struct cursor cursor = {chunk->text.bytes, chunk->text.bytes + chunk->text.size, nullptr,
                            CELL_FINE, nullptr};
    struct row row = {.source = source, .chunk = chunk};
    while (cells_seek_record(&words, &cursor)) {
        const char *line = cursor.at;
        struct span first = take_word(&cursor);
        if (!first.size)
            continue;
        TRY(row_begin(&row, line, error));
        bool unlabelled = memchr(first.start, ':', first.size);
        if (memchr(first.start, ',', first.size))
            TRY(row_need_sets(&row, error));
        if (unlabelled && source->binding.labelled && source->request->schema->target != TARGET_SET)
            return fail_in_row(&row, error, "the line has no label");
        if (unlabelled)
            TRY(take_pair(&row, first, error));
        else if (source->binding.labelled)
            TRY(row_take_label(&row, first, error));
        TRY(take_pairs(&row, &cursor, error));
        TRY(row_end(&row, error));
    }
    return PERCEP_OK;
}

const struct format svmlight_format = {.name = "svmlight",
                                       .fits = fits,
                                       .open = open_svmlight,
                                       .next = chunk_read_lines,
                                       .parse = parse};
