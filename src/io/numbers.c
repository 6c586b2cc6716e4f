#include "io/numbers.h"

#include <math.h>

#include "base/number.h"

bool is_missing_mark(struct span cell) {
    return !cell.size ||
           (cell.size <= 6 && span_among(cell, "?|na|n/a|nan|null|#n/a|<na>|-nan|#null!"));
}

bool is_listed_mark(const char *list, struct span cell) {
    for (struct span rest = span_of(list && !keeps_marks(list) ? list : ""); rest.size;)
        if (span_equal(span_trim(span_take(&rest, ',')), cell))
            return true;
    return false;
}

/* Takes the first of `prefixes` that the text starts with. */
static bool take_prefix(struct span *text, const char *prefixes) {
    for (struct span rest = span_of(prefixes); rest.size;) {
        const struct span prefix = span_take(&rest, '|');
        if (text->size > prefix.size && !memcmp(text->start, prefix.start, prefix.size)) {
            *text = span_trim(span_after(*text, prefix.size));
            return true;
        }
    }
    return false;
}

enum cell_meaning cell_number(struct span cell, char point, double *value) {
    if (number_parse(cell.start, cell.size, point, value))
        return CELL_IS_NUMBER;
    struct span rest = cell;
    const bool limit = take_prefix(&rest, "<=|>=|<|>|\u2264|\u2265");
    const bool negative = take_prefix(&rest, "\u2212|\u2013");
    if ((limit || negative) && number_parse(rest.start, rest.size, point, value)) {
        *value = negative ? -*value : *value;
        return limit ? CELL_IS_LIMIT : CELL_IS_NUMBER;
    }
    *value = span_among(cell, "true") ? 1 : span_among(cell, "false") ? 0 : NAN;
    if (!isnan(*value))
        return CELL_IS_TRUTH;
    if (is_missing_mark(cell))
        return CELL_IS_MISSING;
    return span_among(cell, ".|-|--|none|#div/0!|#value!|#num!|\u2013|\u2014") ? CELL_IS_GAP
                                                                               : CELL_IS_WORD;
}

double half_value(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31 ? fraction ? NAN : INFINITY
                        : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}
