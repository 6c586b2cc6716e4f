#include "base/number.h"

#include <charconv>
#include <cmath>
#include <fast_float/fast_float.h>

namespace {

constexpr int exact_digits = 15;
constexpr int index_digits = 9;

inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

inline bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

inline const char *parse(const char *text, const char *end, char point, double *value) {
    // fast_float refuses a leading plus, and reports success for "nan" and on overflow.
    if (end - text > 1 && text[0] == '+' && text[1] != '-')
        text++;
    auto result = fast_float::from_chars_advanced(
        text, end, *value, fast_float::parse_options(fast_float::chars_format::general, point));
    return result.ec == std::errc() && std::isfinite(*value) ? result.ptr : nullptr;
}

inline const char *parse_whole(const char *text, uint64_t *value) {
    for (*value = 0; is_digit(*text); text++)
        *value = *value * 10 + uint64_t(*text - '0');
    return text;
}

// Pixels, counts and indicators are whole numbers, which need none of the general parser's work.
inline const char *parse_before(const char *text, const char *end, char separator, char point,
                                double *value) {
    uint64_t whole = 0;
    const char *after = parse_whole(text, &whole);
    if (*after == separator && after > text && after - text <= exact_digits) {
        *value = double(int64_t(whole));
        return after;
    }
    after = parse(text, end, point, value);
    return after && (*after == separator || is_line_end(*after)) ? after : nullptr;
}

template <typename... Arguments> number_text format(Arguments... arguments) {
    number_text result{};
    std::to_chars(result.text, result.text + sizeof result.text - 1, arguments...);
    return result;
}

} // namespace

bool number_parse(const char *text, size_t size, char point, double *value) {
    return size && parse(text, text + size, point, value) == text + size;
}

__attribute__((flatten)) size_t number_parse_cells(const char **cursor, const char *end,
                                                   char separator, char point, double *values,
                                                   size_t most) {
    const char *next = *cursor;
    const char *taken = next;
    size_t count = 0;
    while (count < most) {
        while (*next == ' ')
            next++;
        const char *after = parse_before(next, end, separator, point, values + count);
        if (!after)
            break;
        count++;
        taken = after;
        if (*after != separator)
            break;
        next = after + 1;
    }
    *cursor = taken;
    return count;
}

__attribute__((flatten)) size_t number_parse_pairs(const char **cursor, const char *end,
                                                   uint32_t *indices, double *values) {
    const char *next = *cursor;
    size_t count = 0;
    while (*next == ' ') {
        uint64_t index = 0;
        const char *colon = parse_whole(next + 1, &index);
        if (*colon != ':' || colon == next + 1 || colon - next > index_digits + 1)
            break;
        const char *after = parse_before(colon + 1, end, ' ', '.', values + count);
        if (!after)
            break;
        indices[count++] = uint32_t(index);
        next = after;
    }
    *cursor = next;
    return count;
}

number_text number_format(double value) {
    // The shortest form of 100000 is 1e+05, which nobody writes.
    if (value == std::trunc(value) && std::fabs(value) < 1e15)
        return format(int64_t(value));
    return format(value);
}

number_text number_format_single(float value) {
    return format(value);
}

number_text number_format_rounded(double value, int digits) {
    return format(value + 0.0, std::chars_format::general, digits);
}
