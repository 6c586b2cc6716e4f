#include "schema/guess.h"

#include "base/number.h"

#include <math.h>

enum { EXACT_DIGITS = 15 };

/* Of a column's distinct values that are numbers. */
struct extent {
    double low, high;
    size_t count, zeros; /* `zeros` counts rows */
    size_t long_ones;
    bool fractions;
    bool codes; /* some would lose a leading zero that matters, or digits */
};

static struct extent measure(const struct column_profile *profile, char point) {
    struct extent extent = {.low = INFINITY, .high = -INFINITY};
    size_t padded = 0, shortest = NONE;
    for (size_t i = 0; i < profile->values.size; i++) {
        struct span text = dictionary_span(&profile->values, i);
        double x = 0;
        if (!number_parse(text.start, text.size, point, &x))
            continue;
        extent.count++;
        extent.low = fmin(extent.low, x);
        extent.high = fmax(extent.high, x);
        extent.zeros += x == 0 ? dictionary_count(&profile->values, i) : 0;
        extent.long_ones += x >= 1e5;
        extent.fractions |= x != floor(x);
        const size_t digits = strspn(text.start, "0123456789");
        padded = *text.start == '0' && digits > 2 && x != 0 ? MAX(padded, digits) : padded;
        shortest = digits && x != 0 ? MIN(shortest, digits) : shortest;
        extent.codes |= digits == text.size && digits > EXACT_DIGITS && x > 0x1p53;
    }
    extent.codes |= shortest < padded;
    return extent;
}

/* What the distinct values that are not numbers look like. */
struct strings {
    size_t count, codes, coded_rows;
    size_t readable,
        truths;        /* rows that cell_number takes, and those of them that are true or false */
    size_t quantities; /* rows such as "12 kg" or "inf" */
    bool one_unit;
};

static struct strings survey(const struct column_profile *profile, char point, const char *marks) {
    struct strings found = {.one_unit = true};
    struct span last_unit = {};
    for (size_t i = 0; i < profile->values.size; i++) {
        struct span value = dictionary_span(&profile->values, i), unit = span_of("");
        double number = 0;
        const enum cell_meaning meaning = cell_number(value, point, &number);
        if (meaning == CELL_IS_NUMBER)
            continue;
        found.truths += meaning == CELL_IS_TRUTH ? dictionary_count(&profile->values, i) : 0;
        /* Beside numbers, "<5" is a detection limit; without them it is a band. */
        if (meaning != CELL_IS_WORD || is_listed_mark(marks, value)) {
            found.readable += dictionary_count(&profile->values, i);
            continue;
        }
        found.count++;
        if (is_adorned_number(value, &unit) ||
            span_among(value, "inf|-inf|+inf|infinity|-infinity")) {
            found.one_unit &= !found.quantities || span_equal(unit, last_unit);
            found.quantities += dictionary_count(&profile->values, i);
            last_unit = unit;
        } else {
            const bool code = strpbrk(value.start, "0123456789");
            found.codes += code;
            found.coded_rows += code ? dictionary_count(&profile->values, i) : 0;
        }
    }
    return found;
}

/* A column that is mostly numbers stays one, so that its stray cells are reported. */
enum kind kind_of_values(const struct column_profile *profile, struct span name, char point,
                         const char *marks) {
    enum { FEW_VALUES = 12, LEAST_CODES = 3, FEW_MARKS = 3 };
    const size_t distinct = profile->values.size, present = profile->numbers + profile->strings;
    if (!profile->strings)
        return !distinct                       ? KIND_EMPTY
               : measure(profile, point).codes ? kind_of_strings(name, &profile->values)
                                               : KIND_NUMBER;
    const enum kind kind = kind_of_strings(name, &profile->values);
    const struct strings strings = survey(profile, point, marks);
    if (strings.truths == present || (profile->numbers && strings.readable == profile->strings))
        return KIND_NUMBER;
    if (kind == KIND_DATE || !strings.count ||
        (strings.codes >= LEAST_CODES && 20 * strings.codes >= distinct) ||
        (strings.codes && 10 * strings.coded_rows >= present && strings.coded_rows > 2))
        return kind;
    bool marked = strings.count <= FEW_MARKS && /* as by "ND", however often */
                  (distinct > FEW_VALUES || measure(profile, point).fractions);
    if (2 * profile->numbers >= present || marked || (profile->numbers && profile->strings == 1))
        return KIND_NUMBER;
    bool alike = strings.one_unit || profile->numbers || distinct > FEW_VALUES;
    return alike && strings.quantities && 2 * (strings.quantities + profile->numbers) > present
               ? KIND_NUMBER
               : kind;
}

enum kind kind_of_levels(const struct dictionary *levels, struct span name, char point,
                         const char *marks) {
    struct column_profile profile = {.values = *levels};
    for (size_t i = 0; i < levels->size; i++) {
        double value = 0;
        const bool number =
            cell_number(dictionary_span(levels, i), point, &value) == CELL_IS_NUMBER;
        *(number ? &profile.numbers : &profile.strings) += dictionary_count(levels, i);
    }
    return kind_of_values(&profile, name, point, marks);
}

/* Row numbers, or long whole numbers that hardly repeat. Timestamps are longer still. */
static bool numbers_identify(const struct column_profile *profile, struct extent extent) {
    enum { LEAST_VALUES = 20 };
    bool row_numbers = extent.count == profile->numbers && (extent.low == 0 || extent.low == 1) &&
                       extent.high - extent.low + 1 == (double)extent.count;
    bool serials = extent.low >= 1000 && extent.high < 1e9 && 2 * extent.long_ones > extent.count;
    return extent.count >= LEAST_VALUES && 5 * extent.count > 4 * profile->numbers &&
           !extent.fractions && !strchr(dictionary_name(&profile->values, 0), '.') &&
           (row_numbers || serials);
}

/* A name can mislead: "NO" is also a gas, "subject" a line of text and "patient" a counted word. */
static bool is_identifier(const struct table *table, size_t column, enum kind kind) {
    const struct column_profile *profile = table_profile(table, column);
    const bool by_name =
        table->named && named_like_identifier(dictionary_span(&table->names, column));
    if (!profile)
        return by_name && (!table->sparse || !column || kind != KIND_NUMBER);
    const bool may_number_rows =
        !column && table->names.size > 2 && dictionary_count(&table->names, 0) == NAME_MADE_UP;
    if (kind == KIND_TEXT || (kind == KIND_DATE && !by_name) || (!by_name && !may_number_rows))
        return false;
    const struct extent extent = measure(profile, table->point);
    if (extent.fractions && kind == KIND_NUMBER)
        return false;
    /* The first subject may be number 0, and fill all the rows seen so far. */
    if (by_name)
        return 2 * extent.zeros <= table->rows || !table->complete;
    if (!table->named)
        return kind == KIND_NUMBER && numbers_identify(profile, extent);
    /* The row numbers of data frames that were joined start again. */
    return profile->values.size == table->rows ||
           (kind == KIND_NUMBER && extent.high - extent.low + 1 == (double)extent.count);
}

/* Such as 20240131, a spreadsheet's count of days, or Unix time. */
static bool is_numeric_date(struct span name, const struct table *table, size_t column) {
    enum { DAYS_TO_1927 = 10000 };
    return named_like_date(name) &&
           measure(&table->profiles[column], table->point).low > DAYS_TO_1927;
}

enum kind guess_kind(const struct table *table, size_t column, const char *marks) {
    const struct column_profile *profile = table_profile(table, column);
    struct span name = table->named ? dictionary_span(&table->names, column) : span_of("");
    enum kind kind = table->declared.size ? (enum kind)table->declared.bytes[column] : KIND_EMPTY;
    if (kind == KIND_EMPTY && profile)
        kind = kind_of_values(profile, name, table->point, marks);
    else if (profile && !(profile->numbers + profile->strings + profile->missing))
        return kind;
    else if (kind == KIND_TEXT && profile && profile->values.size)
        kind = kind_of_strings(name, &profile->values);
    if (is_identifier(table, column, kind))
        return KIND_IDENTIFIER;
    return kind == KIND_NUMBER && profile && profile->numbers &&
                   is_numeric_date(name, table, column)
               ? KIND_DATE
               : kind;
}
