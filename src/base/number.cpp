#include "base/number.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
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
    // Later versions call an underflow out of range too, and give 0.
    const bool parsed = result.ec == std::errc() || result.ec == std::errc::result_out_of_range;
    return parsed && std::isfinite(*value) ? result.ptr : nullptr;
}

// Appends digits to `*value`.
inline const char *parse_digits(const char *text, uint64_t *value) {
    for (; is_digit(*text); text++)
        *value = *value * 10 + uint64_t(*text - '0');
    return text;
}

// Takes eight characters less '0' each, and sets the top bit of those that are not digits. After
// one that is not ASCII, a digit may be marked too.
inline uint64_t other_than_digits(uint64_t bytes) {
    return (bytes | (bytes + 0x7676767676767676)) & 0x8080808080808080;
}

// parse_digits from 0, with no branch on the number of digits if there are fewer than eight.
inline const char *parse_whole(const char *text, const char *end, uint64_t *value) {
    uint64_t bytes = 0;
    *value = 0;
    if (end - text < 8)
        return parse_digits(text, value);
    std::memcpy(&bytes, text, sizeof bytes);
    bytes ^= 0x3030303030303030;
    uint64_t others = other_than_digits(bytes);
    if (!others)
        return parse_digits(text, value);
    int bits = std::countr_zero(others) - 7;
    bytes = bytes << (63 - bits) << 1;
    bytes = (bytes * 10 + (bytes >> 8)) & 0x00ff00ff00ff00ff;
    bytes = (bytes * 100 + (bytes >> 16)) & 0x0000ffff0000ffff;
    *value = uint32_t(bytes * 10000 + (bytes >> 32));
    return text + bits / 8;
}

// A guess, from its second eight bytes, that a number has too many digits to be worth trying.
inline bool long_number(const char *text) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, text + 8, sizeof bytes);
    return (bytes & 0xf0f0f0f0f0f0f0f0) == 0x3030303030303030;
}

// Up to 15 digits and a power of ten are both exact, so their quotient is correctly rounded. That
// covers most cells, with no branch on the sign; fast_float takes the rest.
inline const char *parse_before(const char *text, const char *end, char separator, char point,
                                double *value) {
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    static const double signs[] = {1, -1};
    const char *first = text + (*text == '-');
    uint64_t digits = 0;
    const char *mark = parse_digits(first, &digits);
    if (*mark == separator && mark > first && mark - first <= exact_digits) {
        *value = double(int64_t(digits)) * signs[first - text];
        return mark;
    }
    if (*mark == point && mark > first && !(end - first > exact_digits + 1 && long_number(first))) {
        const char *last = parse_digits(mark + 1, &digits);
        if (*last == separator && last - first <= exact_digits + 1) {
            *value = double(int64_t(digits)) * signs[first - text] / powers[last - mark - 1];
            return last;
        }
    }
    const char *after = parse(text, end, point, value);
    return after && (*after == separator || is_line_end(*after)) ? after : nullptr;
}

// Takes cells of one to four digits, such as pixels and counts, for as long as they come. How long
// each is cannot be foreseen, so their ends are found a window at a time, with no branch.
inline size_t parse_short_wholes(const char **cursor, const char *end, char separator,
                                 double *values, size_t most) {
    constexpr int window = 64;
    constexpr unsigned most_digits = 4;
    size_t count = 0;
    while (end - *cursor >= window + int(most_digits)) {
        const char *const first = *cursor;
        uint64_t ends = 0;
        for (int at = 0; at < window; at += 8) {
            uint64_t bytes = 0;
            std::memcpy(&bytes, first + at, sizeof bytes);
            ends |= (other_than_digits(bytes ^ 0x3030303030303030) * 0x0002040810204081 >> 56)
                    << at;
        }
        unsigned start = 0;
        for (; ends && count < most; ends &= ends - 1) {
            const unsigned stop = std::countr_zero(ends);
            if (first[stop] != separator || stop - start - 1 >= most_digits)
                break;
            uint32_t digits = 0;
            std::memcpy(&digits, first + start, sizeof digits);
            digits = (digits & 0x0f0f0f0f) << 8 * (most_digits - (stop - start));
            digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff;
            values[count++] = (digits * 100 + (digits >> 16)) & 0xffff;
            start = stop + 1;
        }
        *cursor = first + start;
        if (ends || !start)
            break;
    }
    return count;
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

[[gnu::flatten]] size_t number_parse_cells(const char **cursor, const char *end, char separator,
                                           char point, double *values, size_t most) {
    const char *next = *cursor;
    constexpr size_t worth_a_window = 12;
    size_t count =
        most < worth_a_window ? 0 : parse_short_wholes(&next, end, separator, values, most);
    const char *taken = count ? next - 1 : next;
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

[[gnu::flatten]] size_t number_parse_pairs(const char **cursor, const char *end, uint32_t *indices,
                                           double *values) {
    const char *next = *cursor;
    size_t count = 0;
    while (*next == ' ') {
        uint64_t index = 0;
        const char *colon = parse_whole(next + 1, end, &index);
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
