/* A date becomes the number with the digits YYYYMMDDhhmmss. Time zones are not read. */
#include "data/times.h"

#include "base/number.h"

#include <math.h>

enum form { FORM_NONE, FORM_NUMBER, FORM_DATE, FORM_YEAR_LAST };
enum { DATE_FIELDS = 3, MONTHS = 12 };
static const double day_place = 1e6;

struct reading {
    const percep_data *data;
    double *times;
    enum form form;
    bool day_first, month_first; /* some date with its year last can only be read so */
};

struct date {
    double fields[DATE_FIELDS], clock;
    size_t count, month; /* the month only if it is a word */
    bool has_clock;
};

static double take_digits(const char **at) {
    double value = 0;
    for (; is_digit(**at); ++*at)
        value = 10 * value + (**at - '0');
    return value;
}

static void take_clock(const char **at, double hours, struct date *date) {
    date->clock = hours * 1e4;
    date->has_clock = true;
    for (int field = 0; field < 2 && **at == ':'; field++) {
        ++*at;
        date->clock += take_digits(at) * (field ? 1 : 100);
    }
    if (**at != '.')
        return;
    const char *start = ++*at;
    const double fraction = take_digits(at);
    date->clock += fraction / pow(10, (double)(*at - start));
}

static void take_word(const char **at, struct date *date) {
    static const char months[] = "janfebmaraprmayjunjulaugsepoctnovdec";
    char word[4] = "";
    for (size_t i = 0; to_lower(**at) >= 'a' && to_lower(**at) <= 'z'; i++, ++*at)
        if (i < 3)
            word[i] = to_lower(**at);
    for (size_t month = 0; month < MONTHS; month++)
        if (!memcmp(word, months + 3 * month, 3))
            date->month = month + 1;
    if (!strcmp(word, "am") || !strcmp(word, "pm"))
        date->clock = fmod(date->clock, 12e4) + (word[0] == 'p' ? 12e4 : 0);
}

/* With the year last, the first field is taken for the month until all the dates are seen. */
static enum form parse_date(const char *at, double *time) {
    struct date date = {};
    while (*at && !(date.has_clock && (*at == '+' || *at == '-'))) {
        if (to_lower(*at) >= 'a' && to_lower(*at) <= 'z') {
            take_word(&at, &date);
        } else if (!is_digit(*at)) {
            at++;
        } else {
            const double value = take_digits(&at);
            if (*at == ':' && !date.has_clock)
                take_clock(&at, value, &date);
            else if (date.count < DATE_FIELDS)
                date.fields[date.count++] = value;
        }
    }
    const double *fields = date.fields;
    const bool year_first = fields[0] >= 1000 || !date.count;
    const double year = fields[year_first ? 0 : date.count - 1], *rest = fields + year_first;
    const size_t others = date.count - (date.count > 0);
    const double month = date.month ? (double)date.month : others ? rest[0] : 0;
    const double day = others > !date.month ? rest[!date.month] : 0;
    *time = ((year * 100 + month) * 100 + day) * day_place + date.clock;
    const bool year_last = !year_first && others == 2 && !date.month;
    if (date.count ? year < 1000 || year > 9999 || month > (year_last ? 31 : MONTHS) || day > 31
                   : !date.has_clock)
        return FORM_NONE;
    return year_last ? FORM_YEAR_LAST : FORM_DATE;
}

static double two_digits(double time, double place) {
    return fmod(floor(time / place), 100);
}

static percep_status read_piece(void *context, size_t worker, const struct rows *rows,
                                percep_error *error) {
    struct reading *reading = context;
    const percep_data *data = reading->data;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t number = block_row_number(rows->block, rows->index[i]);
        const char *text = data_cell(data, rows->block, rows->index[i], data->time_cell);
        const struct span cell = span_trim(span_of(text));
        double *time = &reading->times[number];
        const enum form form = number_parse(cell.start, cell.size, '.', time) ||
                                       number_parse(cell.start, cell.size, ',', time)
                                   ? FORM_NUMBER
                                   : parse_date(text, time);
        if (form == FORM_NONE || (reading->form && form != reading->form))
            return fail(
                error, PERCEP_BAD_DATA,
                "--time: in row %zu, column '%s' holds '%.*s'; every row needs a number, or "
                "every row a date of one form, such as 2024-03-31",
                number + 1, data_cell_name(data, data->time_cell), SPAN_SHOWN(cell));
        reading->form = form;
        reading->day_first |= form == FORM_YEAR_LAST && two_digits(*time, 100 * day_place) > MONTHS;
        reading->month_first |= form == FORM_YEAR_LAST && two_digits(*time, day_place) > MONTHS;
    }
    return PERCEP_OK;
}

percep_status times_read(struct view view, const percep_options *options, double *times,
                         percep_error *error) {
    const percep_data *data = view.data;
    struct reading reading = {.data = data, .times = times};
    /* All rows, as those of one fold may not show whether the day comes first. */
    struct scan scan = scan_plan(view_of(data), options, "profiling", 0);
    scan.context = &reading;
    scan.commit = read_piece;
    TRY(scan_run(&scan, error));
    if (reading.form == FORM_YEAR_LAST && reading.day_first == reading.month_first)
        return fail(error, PERCEP_BAD_DATA,
                    "--time: the dates in column '%s' do not show whether the day or the month "
                    "comes first; write them as 2024-03-31",
                    data_cell_name(data, data->time_cell));
    for (size_t row = 0; reading.day_first && row < data->rows; row++)
        times[row] += 99 * day_place *
                      (two_digits(times[row], day_place) - two_digits(times[row], 100 * day_place));
    return PERCEP_OK;
}
