/* Numbers to and from text, whatever the locale. Only finite numbers parse. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether the whole text is one number, with `point` as its decimal mark. */
bool number_parse(const char *text, size_t size, char point, double *value);

/* The two loops below take the plain cases, with the parser inlined. Each stops in front of
 * anything else, and returns how many values it took. The text must end in a line end. */

/* Up to `most` numbers, each followed by `separator` or a line end. `*cursor` is left on the byte
 * after the last number taken. */
size_t number_parse_cells(const char **cursor, const char *end, char separator, char point,
                          double *values, size_t most);
/* Pairs of the form " index:value". */
size_t number_parse_pairs(const char **cursor, const char *end, uint32_t *indices, double *values);

struct number_text {
    char text[32];
};

/* The shortest text that reads back as the same number. */
struct number_text number_format(double value);
struct number_text number_format_single(float value);
/* Rounded to `digits` significant digits. */
struct number_text number_format_rounded(double value, int digits);

#ifdef __cplusplus
}
#endif
