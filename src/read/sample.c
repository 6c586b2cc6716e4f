#include "read/sample.h"

#include "base/number.h"

bool sample_split(struct sample *sample, const struct dialect *dialect, struct span text,
                  size_t most_records) {
    sample->records.size = sample->cells.size = sample->count = 0;
    sample->point = dialect->point;
    if (!buffer_reserve(&sample->room, 2 * text.size))
        return false;
    struct cursor cursor = {text.start, span_end(text), sample->room.bytes, CELL_FINE};
    for (; sample->count < most_records && cells_seek_record(dialect, &cursor); sample->count++) {
        struct record record = {.start = cursor.at,
                                .first_cell = sample->cells.size / sizeof(struct span)};
        cursor.fault = CELL_FINE;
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

size_t sample_usual_width(const struct sample *sample, double *share) {
    enum { RECORDS_WEIGHED = 400 };
    size_t count = MIN(sample->count, RECORDS_WEIGHED), width = 1, most = 0;
    /* Of two as common, the later wins: titles come first. */
    for (size_t i = 0; i < count; i++) {
        size_t alike = 0, cells = sample_record(sample, i)->count;
        for (size_t j = 0; j < count && (cells != width || !most); j++)
            alike += sample_record(sample, j)->count == cells && !sample_record(sample, j)->faulty;
        if (alike && alike >= most) {
            most = alike;
            width = cells;
        }
    }
    *share = count ? (double)most / (double)count : 0;
    return width;
}

bool sample_is_number(const struct sample *sample, struct span cell) {
    double value = 0;
    return number_parse(cell.start, cell.size, sample->point, &value);
}

static void free_profiles(struct sample *sample) {
    for (size_t j = 0; sample->profiles && j < sample->width; j++)
        dictionary_free(&sample->profiles[j].values);
    free(sample->profiles);
}

bool sample_profile_record(struct sample *sample, size_t record) {
    const struct record *about = sample_record(sample, record);
    const struct span *cells = sample_cells(sample, record);
    if (about->count < sample->width || about->filled > sample->width || about->faulty)
        return true;
    for (size_t j = 0; j < sample->width; j++) {
        struct column_profile *profile = &sample->profiles[j];
        bool number = sample_is_number(sample, cells[j]),
             missing = !number && is_missing_mark(cells[j]);
        profile->numbers += number;
        profile->missing += missing;
        profile->strings += !number && !missing;
        if (!missing && dictionary_add(&profile->values, cells[j], 1) == NONE)
            return false;
    }
    sample->rows++;
    return true;
}

bool sample_profile(struct sample *sample, size_t width, size_t first) {
    free_profiles(sample);
    sample->width = width;
    sample->rows = 0;
    bool enough = NEW(sample->profiles, width);
    for (size_t record = first; enough && record < sample->count; record++)
        enough = sample_profile_record(sample, record);
    return enough;
}

static bool has_digit(struct span text) {
    for (size_t i = 0; i < text.size; i++)
        if (is_digit(text.start[i]))
            return true;
    return false;
}

/* A column that is mostly numbers stays one, so that its stray cells are reported. */
enum kind profile_kind(const struct column_profile *profile, struct span name) {
    enum { FEW_VALUES = 12, MANY_CODES = 20 };
    const struct dictionary *values = &profile->values;
    if (!values->size)
        return KIND_EMPTY;
    if (!profile->strings)
        return KIND_NUMBER;
    enum kind kind = kind_of_strings(name, values);
    size_t adorned = 0, codes = 0;
    struct span first_unit = {0};
    bool one_unit = true;
    for (size_t i = 0; i < values->size; i++) {
        struct span value = dictionary_span(values, i), unit = span_of("");
        double number = 0;
        if (number_parse(value.start, value.size, '.', &number))
            continue;
        if (is_adorned_number(value, &unit) ||
            span_among(value, "inf|-inf|+inf|infinity|-infinity")) {
            one_unit &= !adorned || span_equal(unit, first_unit);
            first_unit = unit;
            adorned += dictionary_count(values, i);
        } else {
            codes += has_digit(value);
        }
    }
    size_t present = profile->numbers + profile->strings;
    if (kind == KIND_DATE || (codes >= MANY_CODES && 10 * codes >= values->size))
        return kind;
    if (2 * profile->numbers > present || (profile->numbers && profile->strings == 1))
        return KIND_NUMBER;
    bool quantities = one_unit || profile->numbers || values->size > FEW_VALUES;
    return quantities && adorned && 2 * (adorned + profile->numbers) > present ? KIND_NUMBER : kind;
}

void sample_free(struct sample *sample) {
    free_profiles(sample);
    buffer_free(&sample->records);
    buffer_free(&sample->cells);
    buffer_free(&sample->room);
}
