#include "io/formats/header.h"

#include "io/formats/heading.h"

enum { MOST_TITLES = 20 };

struct top {
    struct source *source;
    struct sample *sample;
    size_t width;
    size_t header, rows; /* records; `header` may be NONE */
};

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
        if (heading_is_known(top->source->request, sample, i)) {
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
    if (heading_is_plain(top->source->request, top->sample, record))
        *first = record;
    return PERCEP_OK;
}

/* R writes no name over its row names, which are distinct words or numbers from 1. Bare numbers
 * before a comma could as well be the whole parts of fractions. */
static bool is_r_header(const struct top *top, size_t record) {
    const struct column_profile *names = &top->sample->profiles[0];
    const size_t count = sample_record(top->sample, record)->count;
    if (names->numbers && top->source->table.separator == ',' &&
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
           heading_judge(top->source->request, top->sample, record, nullptr) == HEADING_YES;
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
        if (top->source->request->options->header != HEADER_NO &&
            (comment ? is_comment_header(top, above) : is_r_header(top, above))) {
            top->header = above;
            break;
        }
        if (is_row_of_data(top, above))
            continue;
        if (comment || record->filled == 1 || 2 * record->filled <= top->width)
            break;
        return fail_in_head(
            top->source, record->start, error,
            "this row has %zu fields and those below have %zu; if it is a title, use --skip",
            record->count, top->width);
    }
    return PERCEP_OK;
}

static percep_status refuse_unclear(const struct top *top, size_t record, size_t column,
                                    percep_error *error) {
    column = column == NONE ? 0 : column;
    return fail_in_head(top->source, sample_record(top->sample, record)->start, error,
                        "this row, with '%.*s' in column %zu, could be a header or data; use "
                        "--header yes or --header no",
                        SPAN_SHOWN(sample_cells(top->sample, record)[column]), column + 1);
}

/* Decides about `first`, the first full record. */
static percep_status judge_first(struct top *top, size_t first, percep_error *error) {
    struct sample *sample = top->sample;
    const int wanted = top->source->request->options->header;
    const size_t second = first + 1;
    TRY(profile_from(top, second + 1, error));
    bool two_headers = second < sample->count && is_full(top, second) &&
                       heading_is_plain(top->source->request, sample, second);
    TRY(need_memory(second == sample->count || sample_profile_record(sample, second), error));

    size_t doubtful = NONE;
    enum heading heading = wanted == HEADER_NO
                               ? HEADING_NO
                               : heading_judge(top->source->request, sample, first, &doubtful);
    if (heading == HEADING_YES && two_headers && !wanted)
        return fail_in_head(top->source, sample_record(sample, second)->start, error,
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
    const struct source *source = top->source;
    const percep_schema *schema = source->request->schema;
    if (usual == top->width || !request_has_schema(source->request) ||
        !schema_width_fits(schema, usual))
        return PERCEP_OK;
    bool only_label_differs = usual == schema_width(schema) && top->width + 1 == usual &&
                              schema_role_at(schema, top->width) == ROLE_LABEL;
    if (schema_width_fits(schema, top->width) && !only_label_differs)
        return fail_in_head(source, sample_record(top->sample, top->rows)->start, error,
                            "each row ends in a separator, which may or may not stand for a "
                            "missing value; write NA after it, remove it, or add a header");
    top->width = usual;
    return profile_from(top, top->rows, error);
}

static percep_status find_top(struct top *top, percep_error *error) {
    struct sample *sample = top->sample;
    const percep_options *options = top->source->request->options;
    const size_t usual = sample_shape(sample).width;
    top->width = filled_width(sample, usual);
    TRY(table_check_width(top->width, error));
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

static percep_status name_columns(const struct top *top, struct buffer *header,
                                  percep_error *error) {
    struct table *table = &top->source->table;
    table->named = top->header != NONE;
    size_t unnamed = top->width;
    if (table->named)
        unnamed -= MIN(sample_record(top->sample, top->header)->count, top->width);
    for (size_t j = 0; j < top->width; j++) {
        struct span name =
            j < unnamed ? span_of("") : sample_cells(top->sample, top->header)[j - unnamed];
        if (!j && name.size > 1 && *name.start == '#')
            name = span_trim(span_after(name, 1));
        TRY(table_add_column(table, name, error));
    }
    if (table->named)
        buffer_add(header, sample_record(top->sample, top->header)->start,
                   strcspn(sample_record(top->sample, top->header)->start, "\r\n"));
    return need_memory(!header->failed, error);
}

percep_status header_find(struct source *source, struct sample *sample, struct buffer *header,
                          const char **rows, percep_error *error) {
    struct top top = {source, sample, .header = NONE};
    if (!sample->count)
        return fail(error, PERCEP_BAD_DATA, "%s is empty", source->table.name);
    TRY(find_top(&top, error));
    TRY(name_columns(&top, header, error));
    if (top.rows == sample->count && source->table.complete)
        return fail(error, PERCEP_BAD_DATA, "%s has a header and no rows", source->table.name);
    size_t skipped = MIN(top.header, top.rows);
    if (skipped)
        notify(&source->request->options->listener,
               "%s: skipped %zu title or comment line%s at the top", source->table.name, skipped,
               plural(skipped));
    *rows = top.rows < sample->count ? sample_record(sample, top.rows)->start
                                     : source->head.bytes + source->head.size;
    return PERCEP_OK;
}
