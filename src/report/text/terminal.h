/* Text for a terminal: users' words made harmless, and tables lined up. */
#pragma once

#include "base/memory.h"

/* Like buffer_print, with control characters in the result escaped. Line ends go in separately. */
void terminal_print(struct buffer *out, const char *format, ...) PRINTF_LIKE(2);
/* Starts a line of a summary with its heading. */
void terminal_heading(struct buffer *out, const char *heading);

/* The first column is aligned left, and the others right. Zeroed but for `columns` means empty. */
struct grid {
    size_t columns, count;
    struct buffer cells;
};

void grid_cell(struct grid *grid, const char *format, ...) PRINTF_LIKE(2);
/* A grid with these headings, which have "|" between them. */
struct grid grid_headed(const char *headings);
/* Writes the grid and releases it. */
void grid_write(struct grid *grid, struct buffer *out);

struct short_text {
    char text[48];
};

/* "85.3%", or "-" for NaN. */
struct short_text percent(double rate);
/* "81.2% to 88.0%", or nothing for NaN. */
struct short_text interval_text(double low, double high);
/* "0.31 to 0.48", or nothing for NaN. */
struct short_text range_text(double low, double high, int digits);
/* Rounded to so many significant digits. Zero has no sign. */
struct short_text significant(double value, int digits);
/* "1,234,567". */
struct short_text grouped_digits(size_t count);
struct short_text seconds_text(double seconds);
