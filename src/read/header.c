/* The top of a delimited file: titles, comments, and whether the first row names the columns. */
#include "base/number.h"
#include "data/select.h"
#include "read/table.h"

enum { MOST_TITLE_RECORDS = 200 };

percep_status layout_add_name(struct layout *layout, struct span name, percep_error *error) {
    size_t column = layout->names.size;
    if (column == MOST_COLUMNS)
        return fail(error, PERCEP_BAD_DATA, "the table has more than the limit of %d columns",
                    MOST_COLUMNS);
    struct buffer distinct = {0};
    buffer_add(&distinct, name.start, name.size);
    if (!name.size)
        buffer_print(&distinct, layout->named ? "(%zu)" : "%zu", column + 1);
    while (!distinct.failed &&
           dictionary_find(&layout->names, span_of(buffer_string(&distinct))) != NONE)
        buffer_print(&distinct, " (%zu)", column + 1);
    /* The count marks a column that had no name. */
    bool enough =
        dictionary_add(&layout->names, span_of(buffer_string(&distinct)), !name.size) != NONE &&
        !distinct.failed;
    buffer_free(&distinct);
    return need_memory(enough, error);
}

static bool is_comment(const struct sample *sample, size_t record) {
    const char *start = sample_record(sample, record)->start;
    return *start == '#' && !is_missing_mark(sample_cells(sample, record)[0]);
}

static size_t count_numbers(const struct sample *sample, size_t record) {
    size_t numbers = 0;
    for (size_t j = 0; j < sample_record(sample, record)->count; j++)
        numbers += sample_is_number(sample, sample_cells(sample, record)[j]);
    return numbers;
}

/* The usual number of cells, less those at the end that a trailing separator makes. */
static size_t find_width(const struct reader *reader, const struct sample *sample) {
    double share = 0;
    size_t usual = sample_usual_width(sample, &share), width = 1;
    for (size_t i = 0; i < sample->count; i++)
        if (sample_record(sample, i)->count == usual)
            width = MAX(width, sample_record(sample, i)->filled);
    bool fits = !reader_has_schema(reader) || columns_count_fits(reader, width);
    return fits || !columns_count_fits(reader, usual) ? width : usual;
}

static bool names_model_columns(const struct reader *reader, const struct sample *sample,
                                size_t record) {
    const percep_schema *schema = &reader->data->schema;
    size_t count = sample_record(sample, record)->count, named = 0, numeric = 0;
    if (!reader_has_schema(reader) || !schema->named)
        return false;
    for (size_t j = 0, misses = 0; j < count && misses < 100; j++) {
        struct span cell = sample_cells(sample, record)[j];
        bool found = column_named(&schema->names, cell) != NONE;
        numeric += found && sample_is_number(sample, cell);
        named += found;
        misses += !found;
    }
    size_t inputs = schema->numbers + schema->categories + schema->texts;
    return named > numeric ? 2 * named >= MIN(inputs, count) : named >= MAX(inputs, 3);
}

/* Names that are numbers, such as wavelengths or a data frame's 0, 1, 2, rise from left to right.
 */
static bool numbers_rise(const struct sample *sample, size_t record, bool *by_one) {
    double last = 0, value = 0;
    size_t seen = 0;
    *by_one = true;
    for (size_t j = 0; j < sample->width; j++) {
        struct span cell = sample_cells(sample, record)[j];
        if (!number_parse(cell.start, cell.size, sample->point, &value))
            continue;
        if (seen && value <= last)
            return false;
        *by_one &= value == (double)seen++ && cell.size && !memchr(cell.start, '.', cell.size);
        last = value;
    }
    return seen > 2;
}

/* Weighs a record against the profiles of those below it. */
static bool looks_like_header(const struct reader *reader, const struct sample *sample,
                              size_t record) {
    const struct span *cells = sample_cells(sample, record);
    size_t sure = 0, likely = 0, against = 0;
    bool label_name = false;
    for (size_t j = 0; j < sample->width; j++) {
        const struct column_profile *below = &sample->profiles[j];
        bool known = dictionary_find(&below->values, cells[j]) != NONE;
        if (is_missing_mark(cells[j]))
            continue;
        label_name |= named_like_label(cells[j]) && !known;
        if (known || sample_is_number(sample, cells[j]))
            against++;
        else if (below->numbers > below->strings)
            sure++;
        else
            likely += 2 * below->values.size <= below->strings;
    }
    /* A few rows for a model show little, and a lone one nothing. */
    if (reader_has_schema(reader))
        return label_name || sure > against ||
               (!against && !sample->rows && reader->data->schema.numbers);
    bool by_one = false, rising = numbers_rise(sample, record, &by_one);
    if (label_name || sure > against || (!against && (likely || !sample->rows)))
        return true;
    const struct dictionary *last = &sample->profiles[sample->width - 1].values;
    bool last_is_new = dictionary_find(last, cells[sample->width - 1]) == NONE;
    return rising && (sure + likely > 0 ? by_one || against > 8 || sure
                                        : by_one && last_is_new && sample->rows > 8);
}

static percep_status name_columns(struct layout *layout, const struct sample *sample, size_t header,
                                  percep_error *error) {
    layout->named = header != NONE;
    /* R writes no name over its row names. */
    size_t shift = layout->named && sample_record(sample, header)->count < sample->width;
    for (size_t j = 0; j < sample->width; j++) {
        struct span name =
            layout->named && j >= shift ? sample_cells(sample, header)[j - shift] : span_of("");
        if (!j && name.size > 1 && *name.start == '#')
            name = span_trim(span_after(name, 1));
        TRY(layout_add_name(layout, name, error));
    }
    return PERCEP_OK;
}

static bool is_full(const struct sample *sample, size_t record, size_t width) {
    const struct record *about = sample_record(sample, record);
    bool padded_title = width > 1 && about->filled == 1 && !count_numbers(sample, record);
    return about->count >= width && about->filled <= width && !padded_title &&
           !is_comment(sample, record);
}

static bool has_row_names(const struct sample *sample) {
    const struct dictionary *first = &sample->profiles[0].values;
    return first->size == sample->rows && sample->rows &&
           (!sample->profiles[0].numbers || dictionary_find(first, span_of("1")) != NONE ||
            dictionary_find(first, span_of("2")) != NONE);
}

struct top {
    size_t header, rows; /* records; `header` may be NONE */
};

/* The first full record is data. What precedes it may be a header of another form, titles, or
 * damaged rows, which are left for the parser to report. */
static percep_status look_above(struct reader *reader, const struct sample *sample, struct top *top,
                                percep_error *error) {
    for (; top->rows; top->rows--) {
        size_t above = top->rows - 1, numbers = count_numbers(sample, above);
        const struct record *record = sample_record(sample, above);
        bool header_wanted = reader->options.header != HEADER_NO,
             full = record->count == sample->width;
        if (is_comment(sample, above)) {
            if (full && header_wanted && record->filled > 1 &&
                looks_like_header(reader, sample, above))
                top->header = above;
            if (!full || record->filled == 1 || top->header != NONE || is_blank(record->start[1]))
                break;
        } else if (!numbers && record->count + 1 == sample->width && record->count > 1 &&
                   header_wanted && has_row_names(sample)) {
            top->header = above;
            break;
        } else if (2 * numbers <= record->filled &&
                   !sample_is_number(sample, sample_cells(sample, above)[0]) &&
                   dictionary_find(&sample->profiles[0].values, sample_cells(sample, above)[0]) ==
                       NONE) {
            if (record->filled == 1 || 2 * record->filled <= sample->width)
                break;
            struct chunk start = {.text = reader->start, .first_line = reader->line};
            return fail_at(
                reader, &start, record->start, error,
                "this row has %zu fields and those below have %zu; if it is a title, use --skip",
                record->count, sample->width);
        }
    }
    return PERCEP_OK;
}

static percep_status find_top(struct reader *reader, struct sample *sample, struct top *top,
                              percep_error *error) {
    size_t width = find_width(reader, sample), first = 0,
           most = MIN(sample->count, MOST_TITLE_RECORDS);
    int wanted = reader->options.header;
    for (size_t i = 0; i < MIN(most, 20) && wanted != HEADER_NO; i++) {
        const struct record *record = sample_record(sample, i);
        if (record->count >= width && names_model_columns(reader, sample, i)) {
            *top = (struct top){i, i + 1};
            return need_memory(sample_profile(sample,
                                              MAX(record->filled, MIN(width, record->count)),
                                              sample->count),
                               error);
        }
    }
    while (first < sample->count && !is_full(sample, first, width))
        first++;
    first = first == sample->count ? 0 : first;
    if (sample_record(sample, first)->count < width)
        width = sample_record(sample, first)->count;
    TRY(need_memory(sample_profile(sample, width, first + 1), error));
    *top = (struct top){first, first + 1};
    bool header = wanted != HEADER_NO && looks_like_header(reader, sample, first);
    if (header || (wanted == HEADER_YES && !first))
        return PERCEP_OK;
    *top = (struct top){NONE, first};
    TRY(look_above(reader, sample, top, error));
    if (top->header == NONE && wanted == HEADER_YES) {
        *top = (struct top){first, first + 1};
        return PERCEP_OK;
    }
    return need_memory(sample_profile_record(sample, first), error);
}

percep_status header_find(struct reader *reader, struct sample *sample, percep_error *error) {
    struct top top;
    if (!sample->count)
        return fail(error, PERCEP_BAD_DATA, "%s is empty", reader->input.name);
    TRY(find_top(reader, sample, &top, error));
    TRY(name_columns(&reader->layout, sample, top.header, error));
    const char *end = reader->start.bytes + reader->start.size;
    if (top.rows == sample->count && reader->start_is_all)
        return fail(error, PERCEP_BAD_DATA, "%s has a header and no rows", reader->input.name);
    size_t skipped = MIN(top.header, top.rows);
    if (skipped)
        notify(&reader->options.listener, "%s: skipped %zu title or comment line%s at the top",
               reader->input.name, skipped, plural(skipped));
    if (top.rows < sample->count || top.header != NONE)
        reader_consume(reader,
                       top.rows < sample->count ? sample_record(sample, top.rows)->start : end);
    return PERCEP_OK;
}
