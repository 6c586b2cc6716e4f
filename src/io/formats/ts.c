/* The .ts files of aeon and sktime: lines of "@" declarations, then a signal a line. Colons part
 * its channels and its label, and commas its samples. A row's entries are its samples, a channel
 * after another, each padded to the longest. */
#include "base/number.h"
#include "io/format.h"

#include <math.h>

struct ts {
    bool labelled;
};

static struct span next_line(const struct source *source, struct span *rest) {
    struct span line = {};
    while (rest->size && (!line.size || *line.start == '#' || *line.start == '%'))
        line = span_trim(span_take(rest, source->newline));
    while (line.size && (span_end(line)[-1] == '\r' || span_end(line)[-1] == ' '))
        line.size--;
    return line.size && (*line.start == '#' || *line.start == '%') ? (struct span){} : line;
}

static bool fits(struct source *source, struct span head) {
    const struct span line = next_line(source, &head);
    return span_starts(line, "@problemname") || span_starts(line, "@timestamps") ||
           span_starts(line, "@univariate");
}

static size_t count_of(struct span text, char mark) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.start[i] == mark;
    return count;
}

static percep_status open_ts(struct source *source, percep_error *error) {
    struct ts *ts = source->state;
    struct span rest = source_head(source), line = next_line(source, &rest);
    for (; line.size && !span_among(line, "@data"); line = next_line(source, &rest)) {
        struct span value = line;
        const struct span key = span_take(&value, ' ');
        const bool on = span_starts(span_trim(value), "true");
        ts->labelled |= on && span_among(key, "@classlabel");
        if (on && span_among(key, "@timestamps|@targetlabel"))
            return fail_in_head(source, line.start, error,
                                "Percep reads evenly spaced samples with classes, and not %.*s",
                                SPAN_SHOWN(line));
    }
    const char *start = rest.start;
    line = next_line(source, &rest);
    if (!line.size)
        return fail(error, PERCEP_BAD_DATA, "%s has no signal after an @data line",
                    source->table.name);
    source->table.channels = MAX(count_of(line, ':') + !ts->labelled, 1);
    source->table.indexed = source->table.sparse = true;
    source_consume(source, start);
    return PERCEP_OK;
}

static percep_status take_signal(struct row *row, struct span line, percep_error *error) {
    const size_t channels = row->source->table.channels;
    const bool labelled = ((const struct ts *)row->source->state)->labelled;
    if (count_of(line, ':') + !labelled != channels)
        return fail_in_row(row, error, "the line has %zu channels, and the first has %zu",
                           count_of(line, ':') + !labelled, channels);
    size_t longest = 0;
    struct span rest = line;
    for (size_t c = 0; c < channels; c++) {
        const size_t length = count_of(span_take(&rest, ':'), ',') + 1;
        longest = MAX(longest, length);
    }
    if (longest * channels > 8 * line.size)
        return fail_in_row(row, error, "the channels differ too much in length");
    for (size_t c = 0; c < channels; c++) {
        struct span samples = span_take(&line, ':');
        for (size_t t = 0; t < longest; t++) {
            const struct span cell = span_trim(span_take(&samples, ','));
            double value = NAN;
            if (cell.size && !number_parse(cell.start, cell.size, '.', &value)) {
                if (!span_among(cell, "?|nan"))
                    return fail_in_row(row, error, "'%.*s' is not a finite number",
                                       SPAN_SHOWN(cell));
                value = NAN;
            }
            row_take_entry(row, c * longest + t, value);
        }
    }
    if (!row->source->binding.labelled)
        return PERCEP_OK;
    return labelled ? row_take_label(row, span_trim(line), error)
                    : fail_in_row(row, error, "the file has no labels");
}

static percep_status parse(const struct source *source, struct chunk *chunk, percep_error *error) {
    struct row row = {.source = source, .chunk = chunk};
    struct span rest = {chunk->text.bytes, chunk->text.size};
    for (struct span line = next_line(source, &rest); line.size; line = next_line(source, &rest)) {
        TRY(row_begin(&row, line.start, error));
        TRY(take_signal(&row, line, error));
        TRY(row_end(&row, error));
    }
    return PERCEP_OK;
}

const struct format ts_format = {.name = "ts",
                                 .state_size = sizeof(struct ts),
                                 .fits = fits,
                                 .open = open_ts,
                                 .next = chunk_read_lines,
                                 .parse = parse};
