#include "report/text/terminal.h"

#include "base/number.h"
#include "base/unicode.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

[[gnu::format(printf, 2, 0)]] static void print_safely(struct buffer *out, const char *format,
                                                       va_list arguments) {
    char raw[1024], shown[1024];
    (void)vsnprintf(raw, sizeof raw, format, arguments);
    unicode_printable(shown, sizeof shown, raw);
    buffer_text(out, shown);
}

void terminal_print(struct buffer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_safely(out, format, arguments);
    va_end(arguments);
}

void terminal_heading(struct buffer *out, const char *heading) {
    if (out->size && out->bytes[out->size - 1] != '\n')
        buffer_text(out, "\n");
    buffer_print(out, "%-10s", heading);
}

void grid_cell(struct grid *grid, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_safely(&grid->cells, format, arguments);
    va_end(arguments);
    buffer_add(&grid->cells, "", 1);
    grid->count++;
}

struct grid grid_headed(const char *headings) {
    struct grid grid = {};
    for (struct span rest = span_of(headings); rest.size; grid.columns++) {
        struct span heading = span_take(&rest, '|');
        grid_cell(&grid, "%.*s", (int)heading.size, heading.start);
    }
    return grid;
}

void grid_write(struct grid *grid, struct buffer *out) {
    size_t *widths = grid->cells.failed ? nullptr : allocate(grid->columns, sizeof *widths);
    out->failed |= !widths;
    const char *cell = grid->cells.bytes;
    for (size_t i = 0; widths && i < grid->count; i++, cell += strlen(cell) + 1)
        widths[i % grid->columns] = MAX(widths[i % grid->columns], unicode_width(cell));
    cell = grid->cells.bytes;
    for (size_t i = 0; widths && i < grid->count; i++, cell += strlen(cell) + 1) {
        size_t column = i % grid->columns;
        int gap = (int)(widths[column] - unicode_width(cell));
        buffer_print(out, "%*s%s%*s", column ? gap + 2 : 0, "", cell, column ? 0 : gap, "");
        while (column + 1 == grid->columns && out->size && out->bytes[out->size - 1] == ' ')
            out->size--;
        buffer_add(out, "\n", column + 1 == grid->columns);
    }
    free(widths);
    buffer_free(&grid->cells);
}

/* Whole numbers only go through printf, whose decimal mark depends on the locale. */
struct short_text percent(double rate) {
    struct short_text result = {"-"};
    long tenths = isnan(rate) ? 0 : lround(1000 * rate);
    if (!isnan(rate))
        (void)snprintf(result.text, sizeof result.text, "%s%ld.%ld%%", tenths < 0 ? "-" : "",
                       labs(tenths) / 10, labs(tenths) % 10);
    return result;
}

struct short_text interval_text(double low, double high) {
    struct short_text result = {""};
    if (!isnan(low))
        (void)snprintf(result.text, sizeof result.text, "%.8s to %.8s", percent(low).text,
                       percent(high).text);
    return result;
}

struct short_text significant(double value, int digits) {
    struct short_text result;
    (void)snprintf(result.text, sizeof result.text, "%s",
                   isfinite(value) ? number_format_rounded(value + 0.0, digits).text : "-");
    return result;
}

struct short_text range_text(double low, double high, int digits) {
    struct short_text result = {""};
    if (!isnan(low))
        (void)snprintf(result.text, sizeof result.text, "%.16s to %.16s",
                       significant(low, digits).text,
                       isinf(high) ? "infinity" : significant(high, digits).text);
    return result;
}

struct short_text grouped_digits(size_t count) {
    struct short_text result = {""};
    char digits[24];
    size_t size = (size_t)snprintf(digits, sizeof digits, "%zu", count);
    for (size_t i = 0, at = 0; i < size; i++) {
        if (i && (size - i) % 3 == 0)
            result.text[at++] = ',';
        result.text[at++] = digits[i];
    }
    return result;
}

struct short_text seconds_text(double seconds) {
    struct short_text result;
    const int digits = seconds < 0.1 ? 2 : seconds < 1000 ? 3 : 6;
    (void)snprintf(result.text, sizeof result.text, "%.40s %s",
                   significant(seconds < 1 ? 1000 * seconds : seconds, digits).text,
                   seconds < 1 ? "ms" : "s");
    return result;
}
