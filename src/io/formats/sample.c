#include "io/formats/sample.h"

#include "base/number.h"

bool sample_split(struct sample *sample, const struct dialect *dialect, struct span text,
                  size_t most_records) {
    sample->records.size = sample->cells.size = sample->count = 0;
    sample->point = dialect->point;
    if (!buffer_reserve(&sample->room, 2 * text.size))
        return false;
    struct cursor cursor = {text.start, span_end(text), sample->room.bytes, CELL_FINE, nullptr};
    for (size_t comments = 0;
         sample->count - comments < most_records && cells_seek_record(dialect, &cursor);
         sample->count++) {
        comments += comments == sample->count && *cursor.at == '#';
        struct record record = {.start = cursor.at,
                                .first_cell = sample->cells.size / sizeof(struct span)};
        cursor.fault = CELL_FINE;
        /* NumPy's "# a b" has a cell more than its rows. */
        if (dialect->separator == ' ' && !dialect->form &&
            span_starts(span_between(cursor.at, cursor.end), "# "))
            cursor.at++;
        record.count = record.filled = cells_record(dialect, &cursor, &sample->cells);
        record.faulty = cursor.fault != CELL_FINE;
        if (sample->cells.failed)
            return false;
        const struct span *cells = (const struct span *)sample->cells.bytes + record.first_cell;
        while (record.filled && !cells[record.filled - 1].size)
            record.filled--;
        buffer_add(&sample->records, &record, sizeof record);
    }
    return !sample->records.failed;
}

bool sample_is_comment(const struct sample *sample, size_t record) {
    const struct record *about = sample_record(sample, record);
    /* In front of other cells, "#" names the row numbers and "#N/A" is a missing value. */
    return *about->start == '#' &&
           !(about->filled > 1 && span_among(sample_cells(sample, record)[0], "#|#n/a"));
}

static bool has_width(const struct sample *sample, size_t record, size_t width) {
    return sample_record(sample, record)->count == width && !sample_record(sample, record)->faulty;
}

static size_t count_numbers_either_way(const struct sample *sample, size_t record) {
    size_t numbers = 0;
    for (size_t j = 0; j < MIN(sample_record(sample, record)->count, CELLS_TRIED); j++) {
        struct span cell = sample_cells(sample, record)[j];
        double value = 0;
        numbers += number_parse(cell.start, cell.size, '.', &value) ||
                   number_parse(cell.start, cell.size, ',', &value);
    }
    return numbers;
}

/* The first record below the comments, and below any titles that a short table ends after. */
static size_t first_weighed(const struct sample *sample) {
    enum { MOST_TITLES = 20, LEAST_ROWS = 3 };
    size_t first = 0;
    while (first < sample->count && sample_is_comment(sample, first))
        first++;
    if (first == sample->count)
        return 0;
    size_t table = sample->count - 1, width = sample_record(sample, table)->count;
    while (table > first && has_width(sample, table - 1, width))
        table--;
    bool short_table = width > 1 && table - first <= MOST_TITLES &&
                       table + LEAST_ROWS <= sample->count &&
                       count_numbers_either_way(sample, sample->count - 1);
    for (size_t i = first; short_table && i < table; i++)
        short_table = !sample_is_number(sample, sample_cells(sample, i)[0]) &&
                      2 * count_numbers_either_way(sample, i) < sample_record(sample, i)->count;
    return short_table ? table : first;
}

struct shape sample_shape(const struct sample *sample) {
    enum { RECORDS_PARSED = 12 };
    const size_t first = first_weighed(sample), end = MIN(sample->count, first + RECORDS_WEIGHED);
    struct shape shape = {.width = 1};
    /* Of two as common, the later wins: titles come first. */
    for (size_t i = first; i < end; i++) {
        size_t alike = 0, width = sample_record(sample, i)->count;
        for (size_t j = first; j < end && (width != shape.width || !shape.alike); j++)
            alike += has_width(sample, j, width);
        if (alike && alike >= shape.alike)
            shape = (struct shape){width, alike, (double)alike / (double)(end - first), 0};
    }
    size_t tried = 0;
    for (size_t i = end; i > first && tried < RECORDS_PARSED; i--)
        if (has_width(sample, i - 1, shape.width)) {
            shape.numbers += (double)count_numbers_either_way(sample, i - 1);
            tried++;
        }
    shape.numbers /= (double)MAX(tried, 1);
    return shape;
}

bool sample_is_number(const struct sample *sample, struct span cell) {
    double value = 0;
    return cell_number(cell, sample->point, &value) == CELL_IS_NUMBER;
}

bool sample_profile_record(struct sample *sample, size_t record) {
    const struct record *about = sample_record(sample, record);
    const struct span *cells = sample_cells(sample, record);
    if (about->count < sample->width || about->filled > sample->width || about->faulty)
        return true;
    for (size_t j = 0; j < sample->width; j++)
        if (!profile_add(&sample->profiles[j], cells[j], 1, sample->point))
            return false;
    sample->rows++;
    return true;
}

bool sample_profile(struct sample *sample, size_t width, size_t first) {
    profiles_free(sample->profiles, sample->width);
    sample->width = width;
    sample->rows = 0;
    bool enough = NEW(sample->profiles, width);
    for (size_t record = first; enough && record < sample->count; record++)
        enough = sample_profile_record(sample, record);
    return enough;
}

void sample_describe(struct sample *sample, struct table *table) {
    table->profiles = sample->profiles;
    table->rows = sample->rows;
    sample->profiles = nullptr;
}

void sample_free(struct sample *sample) {
    profiles_free(sample->profiles, sample->width);
    buffer_free(&sample->records);
    buffer_free(&sample->cells);
    buffer_free(&sample->room);
    *sample = (struct sample){};
}
