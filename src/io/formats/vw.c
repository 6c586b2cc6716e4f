/* Vowpal Wabbit's lines: "label [importance [base]] [tag]|namespace[:scale] name[:value] ...". A
 * feature's index is its namespace's first character, above a hash of the namespace and its name.
 */
#include "base/number.h"
#include "base/sort.h"
#include "io/format.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static bool parts_words(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

static struct span take_word(struct span *rest) {
    const char *at = rest->start, *end = span_end(*rest);
    while (at < end && parts_words(*at))
        at++;
    const char *start = at;
    while (at < end && !parts_words(*at))
        at++;
    *rest = span_between(at, end);
    return span_between(start, at);
}

/* A table parted by bars has neither a blank before its first bar nor, line after line, one after a
 * name. */
static bool fits_line(struct source *source, struct span line) {
    const char *bar = memchr(line.start, '|', line.size);
    if (!bar || memchr(line.start, ',', (size_t)(bar - line.start)) || bar + 1 == span_end(line))
        return false;
    if (source->request->schema->indexed)
        return true;
    struct span head = span_between(line.start, bar), rest = span_between(bar + 1, span_end(line));
    const struct span label = take_word(&head);
    double number = 0;
    const bool labelled = head.size && (number_parse(label.start, label.size, '.', &number) ||
                                        memchr(label.start, ':', label.size));
    const struct span first = span_take(&rest, '|');
    struct span words = first;
    const bool named = first.size && !parts_words(*first.start);
    const size_t count = !!take_word(&words).size + !!take_word(&words).size;
    return labelled && (named ? count == 2
                              : count && (!rest.size || !parts_words(*rest.start)) &&
                                    (count == 2 || memchr(first.start, ':', first.size)));
}

static bool fits(struct source *source, struct span head) {
    enum { LINES_TRIED = 20 };
    size_t lines = 0, fitting = 0;
    while (head.size && lines < LINES_TRIED) {
        const struct span line = span_trim(span_take(&head, source->newline));
        if (!lines && line.size && !fits_line(source, line) && !span_starts(line, "shared |"))
            return false;
        lines += line.size > 0;
        fitting += fits_line(source, line);
    }
    return 2 * fitting > lines;
}

static percep_status open_vw(struct source *source, percep_error *error) {
    source->table.indexed = source->table.sparse = true;
    return source_refuse_column_options(source, "vw", error);
}

static percep_status ready(struct source *source, percep_error *error) {
    source->binding.weighted =
        source->request->options->task & (PERCEP_TRAIN | PERCEP_CROSS_VALIDATE | PERCEP_COMPARE);
    return PERCEP_OK;
}

/* A last word that touches the bar, or starts with an apostrophe, is a tag. */
static percep_status take_head(struct row *row, struct span head, percep_error *error) {
    struct span words[4] = {{}};
    size_t count = 0;
    while (count < COUNT_OF(words) && (words[count] = take_word(&head)).size)
        count++;
    double label = 0, base = 0;
    const bool lone_label = count == 1 && number_parse(words[0].start, words[0].size, '.', &label);
    if (count && !lone_label &&
        (*words[count - 1].start == '\'' || *span_end(words[count - 1]) == '|'))
        count--;
    if (!row->source->binding.labelled)
        return PERCEP_OK;
    if (!count)
        return fail_in_row(row, error, "the line has no label");
    if (memchr(words[0].start, ':', words[0].size) || span_among(words[0], "shared"))
        return fail_in_row(row, error,
                           "'%.*s' is a label for contextual bandits or cost-sensitive classes, "
                           "which Percep does not learn",
                           SPAN_SHOWN(words[0]));
    if (memchr(words[0].start, ',', words[0].size))
        TRY(row_need_sets(row, error));
    if (count > 1 &&
        !(number_parse(words[1].start, words[1].size, '.', &row->weight) && row->weight >= 0))
        return fail_in_row(row, error, "the importance '%.*s' is not a number of 0 or more",
                           SPAN_SHOWN(words[1]));
    if (count > 2 &&
        !(count == 3 && number_parse(words[2].start, words[2].size, '.', &base) && base == 0))
        return fail_in_row(
            row, error, "the line has a base for residual regression, which Percep does not learn");
    return row_take_label(row, words[0], error);
}

/* Cuts the value off a word. */
static percep_status take_value(const struct row *row, struct span *word, double *value,
                                percep_error *error) {
    struct span number = *word;
    const struct span name = span_take(&number, ':');
    *value = 1;
    if (name.size < word->size && !number_parse(number.start, number.size, '.', value))
        return fail_in_row(row, error, "'%.*s' has no finite number after its colon",
                           SPAN_SHOWN(*word));
    *word = name;
    return PERCEP_OK;
}

static percep_status take_namespace(struct row *row, struct span text, struct buffer *entries,
                                    percep_error *error) {
    struct span space = text.size && !parts_words(*text.start) ? take_word(&text) : span_of("");
    double scale = 1;
    TRY(take_value(row, &space, &scale, error));
    const uint64_t seed = XXH3_64bits(space.start, space.size);
    const uint32_t first = namespace_of_name(space) << NAMESPACE_SHIFT;
    uint64_t nameless = 0;
    for (struct span word = take_word(&text); word.size; word = take_word(&text)) {
        double value = 1;
        TRY(take_value(row, &word, &value, error));
        const uint64_t hash =
            XXH3_64bits_withSeed(word.start, word.size, seed + (word.size ? 0 : ++nameless));
        buffer_add(entries,
                   &(struct sparse_entry){first | (uint32_t)(hash >> (64 - NAMESPACE_SHIFT)),
                                          scale * value},
                   sizeof(struct sparse_entry));
    }
    return need_memory(!entries->failed, error);
}

/* Features that repeat add up. */
static void take_entries(struct row *row, struct sparse_entry *entries, size_t count) {
    enum { FEW = 32 };
    if (count > FEW)
        qsort(entries, count, sizeof *entries, entries_by_index);
    for (size_t i = 1; count <= FEW && i < count; i++) {
        const struct sparse_entry entry = entries[i];
        size_t place = i;
        for (; place && entries[place - 1].index > entry.index; place--)
            entries[place] = entries[place - 1];
        entries[place] = entry;
    }
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && entries[i + 1].index == entries[i].index)
            entries[i + 1].value += entries[i].value;
        else
            row_take_entry(row, entries[i].index, entries[i].value);
    }
}

static percep_status parse(const struct source *source, struct chunk *chunk, percep_error *error) {
    struct row row = {.source = source, .chunk = chunk};
    for (struct span rest = {chunk->text.bytes, chunk->text.size}; rest.size;) {
        struct span line = span_take(&rest, source->newline), words = line;
        if (!take_word(&words).size)
            continue;
        TRY(row_begin(&row, line.start, error));
        if (!memchr(line.start, '|', line.size))
            return fail_in_row(&row, error, "the line has no '|' before its features");
        TRY(take_head(&row, span_take(&line, '|'), error));
        chunk->cells.size = 0;
        while (line.size)
            TRY(take_namespace(&row, span_take(&line, '|'), &chunk->cells, error));
        take_entries(&row, (struct sparse_entry *)chunk->cells.bytes,
                     chunk->cells.size / sizeof(struct sparse_entry));
        TRY(row_end(&row, error));
    }
    return PERCEP_OK;
}

const struct format vw_format = {.name = "vw",
                                 .fits = fits,
                                 .fits_line = fits_line,
                                 .open = open_vw,
                                 .ready = ready,
                                 .next = chunk_read_lines,
                                 .parse = parse};
