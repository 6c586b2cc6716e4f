/* The verdict of `separable`, with its proof. Proofs are printed with all their digits, as rounded
 * ones may not hold. */
#include "report/text/separability.h"

#include "base/number.h"
#include "report/text/model.h"
#include "report/text/terminal.h"

#include <math.h>

enum { MOST_LISTED = 100 };

static void write_verdict(const struct separability *result, struct buffer *out) {
    const struct names classes = result->classes;
    terminal_print(out, "%s hyperplane%s separates %s from %s.",
                   result->separable ? "Linearly separable: a" : "Not linearly separable: no",
                   result->through_origin ? " through the origin" : "",
                   classes.of[result->positive],
                   classes.count == 2 ? classes.of[!result->positive] : "the rest");
    buffer_text(out, "\n");
    if (result->filled)
        buffer_print(out, "This holds with the column's mean in place of %s missing number%s.\n",
                     grouped_digits(result->filled).text, plural(result->filled));
}

static void write_table(struct grid *grid, size_t count, struct buffer *out) {
    buffer_text(out, "\n");
    grid_write(grid, out);
    if (count > MOST_LISTED)
        buffer_print(out, "and %s more; --json lists them all\n",
                     grouped_digits(count - MOST_LISTED).text);
}

static void write_hyperplane(const struct separability *result, struct buffer *out) {
    const struct weight_table *plane = &result->hyperplane;
    const double bound = result->mistake_bound;
    terminal_heading(out, "Margin");
    terminal_print(out, "%s from this hyperplane to the nearest row",
                   significant(result->margin, 4).text);
    if (isfinite(bound)) {
        terminal_heading(out, "Mistakes");
        /* The factor keeps a rounded bound above the true one. */
        terminal_print(out, "at most %s before --rule classic --init zero converges",
                       bound < 1e12 ? grouped_digits((size_t)bound).text
                                    : number_format_rounded(bound * 1.005, 3).text);
    }
    buffer_text(out, "\n\n");
    terminal_print(out, "The score is above 0 for every row of %s, and below 0 for every other.",
                   result->classes.of[result->positive]);
    buffer_text(out, "\n");
    struct grid grid = grid_headed("feature|weight");
    grid_cell(&grid, "(bias)");
    grid_cell(&grid, "%s", number_format(*plane->bias + 0.0).text);
    for (size_t i = 0; i < MIN(plane->features.count, MOST_LISTED); i++) {
        grid_cell(&grid, "%s", plane->features.of[i]);
        grid_cell(&grid, "%s", number_format(plane->weights[i] + 0.0).text);
    }
    write_table(&grid, plane->features.count, out);
}

static void write_witness(const struct separability *result, struct buffer *out) {
    buffer_print(out,
                 "\nWith these weights, the positive rows and the negative rows have the same %s,\n"
                 "and it cannot lie on both sides of a hyperplane.\n",
                 result->through_origin ? "sum" : "mean");
    if (result->gap > 0)
        buffer_text(out, "The two agree to 15 digits in every feature.\n");
    struct grid grid = grid_headed("row|side|weight");
    for (size_t i = 0; i < MIN(result->witness_rows, MOST_LISTED); i++) {
        const struct witness_row *row = &result->witness[i];
        grid_cell(&grid, "%zu", row->point.number + 1);
        grid_cell(&grid, "%s", row->point.sign > 0 ? "positive" : "negative");
        grid_cell(&grid, "%s", number_format(row->weight).text);
    }
    write_table(&grid, result->witness_rows, out);
    buffer_text(out, "\nThe default rule of `percep train` still finds a good hyperplane.\n"
                     "For a boundary that bends, add hidden layers, as with --hidden 16.\n");
}

void text_separability(const percep_report *report, struct buffer *out) {
    const struct separability *result = &report->separability;
    text_data(report->data, result->rows, TARGET_CLASS, out);
    write_verdict(result, out);
    if (result->separable)
        write_hyperplane(result, out);
    else
        write_witness(result, out);
}
