/* The top of a delimited file: titles, comments, the header, and where the rows begin. */
#include "read/heading.h"
#include "read/table.h"

enum { MOST_TITLES = 20 };

struct top {
    struct reader *reader;
    struct sample *sample;
    size_t width;
    size_t header, rows; /* records; `header` may be NONE */
};

static percep_status check_width(size_t width, percep_error *error) {
    if (width > MOST_COLUMNS)
        return fail(error, PERCEP_BAD_DATA, "the table has more than the limit of %d columns",
                    MOST_COLUMNS);
    return PERCEP_OK;
}

percep_status layout_add_name(struct layout *layout, struct span name, percep_error *error) {
    size_t column = layout->names.size;
    TRY(check_width(column + 1, error));
    struct buffer distinct = {0};
    buffer_add(&distinct, name.start, name.size);
    if (!name.size)
        buffer_print(&distinct, layout->named ? "(%zu)" : "%zu", column + 1);
    while (!distinct.failed &&
           dictionary_find(&layout->names, span_of(buffer_string(&distinct))) != NONE)
        buffer_print(&distinct, " (%zu)", column + 1);
    size_t origin = !name.size                  ? NAME_MADE_UP
                    : distinct.size > name.size ? NAME_REPEATED
                                                : NAME_GIVEN;
    bool enough =
        dictionary_add(&layout->names, span_of(buffer_string(&distinct)), origin) != NONE &&
        !distinct.failed;
    buffer_free(&distinct);
    return need_memory(enough, error);
}

static percep_status profile_from(struct top *top, size_t record, percep_error *error) {
    return need_memory(sample_profile(top->sample, top->width, record), error);
}

static size_t count_numbers(const struct sample *sample, size_t record) {
    size_t numbers = 0;
    for (size_t j = 0; j < sample_record(sample, record)->count; j++)
        numbers += sample_is_number(sample, sample_cells(sample, record)[j]);
    return numbers;
}

/* A record with as many cells as the table has columns. */
static bool is_full(const struct top *top, size_t record) {
    const struct record *about = sample_record(top->sample, record);
    bool padded_title = top->width > 1 && about->filled == 1 && !count_numbers(top->sample, record);
    return about->count >= top->width && about->filled <= top->width && !padded_title &&
           !sample_is_comment(top->sample, record);
}

static size_t next_full(const struct top *top, size_t record) {
    while (record < top->sample->count && !is_full(top, record))
        record++;
    return record;
}

/* A spreadsheet pads its titles with empty cells. */
static bool is_padded(const struct top *top, size_t record) {
    size_t empty = 0;
    for (size_t j = 0; j < top->width; j++)
        empty += !sample_cells(top->sample, record)[j].size;
    return 2 * empty >= top->width || (top->width > 2 && empty + 2 >= top->width && empty);
}

/* The commonest number of cells, less the empty ones that trailing separators make. */
static size_t filled_width(const struct sample *sample, size_t usual) {
    size_t width = 1;
    for (size_t i = 0; i < sample->count; i++)
        if (sample_record(sample, i)->count == usual && !sample_is_comment(sample, i))
            width = MAX(width, sample_record(sample, i)->filled);
    return width == 1 && sample_is_comment(sample, sample->count - 1) ? usual : width;
}

static bool find_known_header(struct top *top) {
    const struct sample *sample = top->sample;
    for (size_t i = 0, tried = 0; i < sample->count && tried < MOST_TITLES; i++) {
        const struct record *record = sample_record(sample, i);
        if (record->count < top->width)
            continue;
        if (heading_is_known(top->reader, sample, i)) {
            top->width = MAX(record->filled, top->width);
            top->header = i;
            top->rows = i + 1;
            return true;
        }
        tried++;
        if (!is_padded(top, i) && 2 * count_numbers(sample, i) > top->width)
            break;
    }
    return false;
}

/* Steps over padded titles, if a header follows them. */
static percep_status skip_padded(struct top *top, size_t *first, percep_error *error) {
    size_t record = *first;
    for (size_t i = 0; i < MOST_TITLES && record < top->sample->count && is_padded(top, record);
         i++)
        record = next_full(top, record + 1);
    if (record == *first || record == top->sample->count)
        return PERCEP_OK;
    TRY(profile_from(top, record + 1, error));
    if (heading_is_plain(top->reader, top->sample, record))
        *first = record;
    return PERCEP_OK;
}

/* R writes no name over its row names, which are distinct words or numbers from 1. Bare numbers
 * before a comma could as well be the whole parts of fractions. */
static bool is_r_header(const struct top *top, size_t record) {
    const struct column_profile *names = &top->sample->profiles[0];
    const size_t count = sample_record(top->sample, record)->count;
    if (names->numbers && top->reader->layout.dialect.separator == ',' &&
        *sample_record(top->sample, record + 1)->start != '"')
        return false;
    return count > 1 && count + 1 == top->width && !count_numbers(top->sample, record) &&
           names->values.size == top->sample->rows && top->sample->rows &&
           (!names->numbers || dictionary_find(&names->values, span_of("1")) != NONE ||
            dictionary_find(&names->values, span_of("2")) != NONE);
}

/* NumPy writes its header as a comment. */
static bool is_comment_header(const struct top *top, size_t record) {
    const struct record *about = sample_record(top->sample, record);
    return about->count == top->width && about->filled > 1 &&
           heading_judge(top->reader, top->sample, record, NULL) == HEADING_YES;
}

static bool is_row_of_data(const struct top *top, size_t record) {
    const struct sample *sample = top->sample;
    const struct record *about = sample_record(sample, record);
    struct span first = sample_cells(sample, record)[0];
    if (sample_is_comment(sample, record)) /* as "#17" is an identifier */
        return about->count == top->width && about->filled > 1 && !is_blank(about->start[1]);
    return 2 * count_numbers(sample, record) > about->filled || sample_is_number(sample, first) ||
           dictionary_find(&sample->profiles[0].values, first) != NONE;
}

/* The first full record is data. What precedes it may be a header of another form, titles, or
 * damaged rows, which are left for the parser to report. */
static percep_status look_above(struct top *top, percep_error *error) {
    for (; top->rows; top->rows--) {
        const size_t above = top->rows - 1;
        const struct record *record = sample_record(top->sample, above);
        const bool comment = sample_is_comment(top->sample, above);
        if (top->reader->options.header != HEADER_NO &&
            (comment ? is_comment_header(top, above) : is_r_header(top, above))) {
            top->header = above;
            break;
        }
        if (is_row_of_data(top, above))
            continue;
        if (comment || record->filled == 1 || 2 * record->filled <= top->width)
            break;
        return fail_at_start(
            top->reader, record->start, error,
            "this row has %zu fields and those below have %zu; if it is a title, use --skip",
            record->count, top->width);
    }
    return PERCEP_OK;
}

static percep_status refuse_unclear(const struct top *top, size_t record, size_t column,
                                    percep_error *error) {
    column = column == NONE ? 0 : column;
    return fail_at_start(top->reader, sample_record(top->sample, record)->start, error,
                         "this row, with '%.*s' in column %zu, could be a header or data; use "
                         "--header yes or --header no",
                         SPAN_SHOWN(sample_cells(top->sample, record)[column]), column + 1);
}

/* Decides about `first`, the first full record. */
static percep_status judge_first(struct top *top, size_t first, percep_error *error) {
    struct sample *sample = top->sample;
    const int wanted = top->reader->options.header;
    const size_t second = first + 1;
    TRY(profile_from(top, second + 1, error));
    bool two_headers = second < sample->count && is_full(top, second) &&
                       heading_is_plain(top->reader, sample, second);
    TRY(need_memory(second == sample->count || sample_profile_record(sample, second), error));

    size_t doubtful = NONE;
    enum heading heading =
        wanted == HEADER_NO ? HEADING_NO : heading_judge(top->reader, sample, first, &doubtful);
    if (heading == HEADING_YES && two_headers && !wanted)
        return fail_at_start(top->reader, sample_record(sample, second)->start, error,
                             "this row, with '%.*s', looks like units or a second header; remove "
                             "it or, if the row above is a title, use --skip",
                             SPAN_SHOWN(sample_cells(sample, second)[top->width / 2]));
    top->rows = first;
    if (heading != HEADING_YES)
        TRY(look_above(top, error));
    if (top->header == NONE && (heading == HEADING_YES || wanted == HEADER_YES)) {
        top->header = first;
        top->rows = second;
        return PERCEP_OK;
    }
    if (top->header == NONE && heading == HEADING_UNCLEAR)
        return refuse_unclear(top, first, doubtful, error);
    return need_memory(sample_profile_record(sample, first), error);
}

/* Without names, only the count of cells says which known columns a file has. */
static percep_status fit_empty_ends(struct top *top, size_t usual, percep_error *error) {
    const struct reader *reader = top->reader;
    if (usual == top->width || !reader_has_schema(reader) || !columns_count_fits(reader, usual))
        return PERCEP_OK;
    if (columns_counts_conflict(reader, top->width, usual))
        return fail_at_start(reader, sample_record(top->sample, top->rows)->start, error,
                             "each row ends in a separator, which may or may not stand for a "
                             "missing value; write NA after it, remove it, or add a header");
    top->width = usual;
    return profile_from(top, top->rows, error);
}

static percep_status find_top(struct top *top, percep_error *error) {
    struct sample *sample = top->sample;
    const percep_options *options = &top->reader->options;
    const size_t usual = sample_shape(sample).width;
    top->width = filled_width(sample, usual);
    TRY(check_width(top->width, error));
    if (options->header != HEADER_NO && find_known_header(top))
        /* Profiles then serve only to find a repeating identifier. */
        return profile_from(top, options->task == PERCEP_EVALUATE ? top->rows : sample->count,
                            error);
    size_t first = next_full(top, 0);
    if (first == sample->count) {
        first = 0;
        top->width = MIN(top->width, sample_record(sample, 0)->count);
    } else if (options->header != HEADER_NO) {
        TRY(skip_padded(top, &first, error));
    }
    TRY(judge_first(top, first, error));
    return top->header == NONE ? fit_empty_ends(top, usual, error) : PERCEP_OK;
}

static percep_status name_columns(const struct top *top, percep_error *error) {
    struct layout *layout = &top->reader->layout;
    layout->named = top->header != NONE;
    size_t unnamed = top->width;
    if (layout->named)
        unnamed -= MIN(sample_record(top->sample, top->header)->count, top->width);
    for (size_t j = 0; j < top->width; j++) {
        struct span name =
            j < unnamed ? span_of("") : sample_cells(top->sample, top->header)[j - unnamed];
        if (!j && name.size > 1 && *name.start == '#')
            name = span_trim(span_after(name, 1));
        TRY(layout_add_name(layout, name, error));
    }
    if (layout->named)
        buffer_add(&layout->header_line, sample_record(top->sample, top->header)->start,
                   strcspn(sample_record(top->sample, top->header)->start, "\r\n"));
    return need_memory(!layout->header_line.failed, error);
}

percep_status header_find(struct reader *reader, struct sample *sample, const char **rows,
                          percep_error *error) {
    struct top top = {reader, sample, .header = NONE};
    if (!sample->count)
        return fail(error, PERCEP_BAD_DATA, "%s is empty", reader->input.name);
    TRY(find_top(&top, error));
    TRY(name_columns(&top, error));
    if (top.rows == sample->count && reader->start_is_all)
        return fail(error, PERCEP_BAD_DATA, "%s has a header and no rows", reader->input.name);
    size_t skipped = MIN(top.header, top.rows);
    if (skipped)
        notify(&reader->options.listener, "%s: skipped %zu title or comment line%s at the top",
               reader->input.name, skipped, plural(skipped));
    *rows = top.rows < sample->count ? sample_record(sample, top.rows)->start
                                     : reader->start.bytes + reader->start.size;
    return PERCEP_OK;
}
