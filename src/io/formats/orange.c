/* Orange's tab-separated files, whose header has three rows: names, types and flags. */
#include "io/format.h"
#include "io/formats/delimited.h"
#include "io/formats/sample.h"

enum { NAMES, TYPES, FLAGS, HEADER_ROWS };

static const struct dialect tabs = {.separator = '\t', .point = '.', .quoting = QUOTING_ONE_LINE};

/* The row of flags may be blank, so the rows are taken as lines. */
static const char *take_header(struct span text, struct span lines[HEADER_ROWS]) {
    for (size_t i = 0; i < HEADER_ROWS; i++) {
        lines[i] = span_take(&text, '\n');
        lines[i].size -= lines[i].size && span_end(lines[i])[-1] == '\r';
    }
    return text.start;
}

/* Any other type lists the values of a category. */
static enum kind kind_of(struct span type) {
    if (span_among(type, "c|continuous"))
        return KIND_NUMBER;
    if (span_among(type, "t|time"))
        return KIND_DATE;
    return span_among(type, "s|string|text") ? KIND_TEXT : type.size ? KIND_CATEGORY : KIND_EMPTY;
}

static bool fits(struct source *source, struct span start) {
    struct span lines[HEADER_ROWS];
    take_header(start, lines);
    size_t typed = 0, columns = 0;
    for (; lines[NAMES].size; columns++) {
        span_take(&lines[NAMES], '\t');
        const struct span type = span_trim(span_take(&lines[TYPES], '\t'));
        struct span flags = span_trim(span_take(&lines[FLAGS], '\t'));
        const bool known = span_among(type, "c|d|s|t|continuous|discrete|string|text|time");
        if ((type.size && !known && !memchr(type.start, ' ', type.size)) ||
            (flags.size && !memchr(flags.start, '=', flags.size) &&
             !span_among(span_take(&flags, ' '), "class|meta|m|ignore|i|weight|w")))
            return false;
        typed += known;
    }
    return columns > 1 && typed;
}

static percep_status open_orange(struct source *source, percep_error *error) {
    struct table *table = &source->table;
    struct span lines[HEADER_ROWS];
    const char *rows = take_header(source_head(source), lines);
    table->named = table->exact = true;
    while (lines[NAMES].size) {
        enum kind kind = kind_of(span_trim(span_take(&lines[TYPES], '\t')));
        struct span flags = span_trim(span_take(&lines[FLAGS], '\t'));
        const struct span flag = span_take(&flags, ' ');
        kind = span_among(flag, "meta|m|ignore|i|weight|w") && kind != KIND_TEXT ? KIND_ANNOTATION
                                                                                 : kind;
        BUFFER_PUSH(&table->declared, char, (char)kind);
        TRY(table_add_column(table, span_trim(span_take(&lines[NAMES], '\t')), error));
        table->label =
            !table->label && span_among(flag, "class") ? table->names.size : table->label;
    }
    if (!table->names.size)
        return fail(error, PERCEP_BAD_DATA, "%s has no names in its first row", table->name);
    source_consume(source, rows);
    struct sample sample = {};
    const bool enough = sample_split(&sample, &tabs, source_head(source), SIZE_MAX) &&
                        sample_profile(&sample, table->names.size, 0);
    sample_describe(&sample, table);
    sample_free(&sample);
    return need_memory(enough, error);
}

static percep_status parse(const struct source *source, struct chunk *chunk, percep_error *error) {
    return delimited_parse(source, chunk, &tabs, span_of(""), error);
}

const struct format orange_format = {
    .name = "orange", .fits = fits, .open = open_orange, .next = chunk_read_lines, .parse = parse};
