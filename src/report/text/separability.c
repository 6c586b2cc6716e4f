/* The verdict of `separable`, with its proof. Proofs are printed with all their digits, as rounded
 * ones may not hold. */
#include "base/number.h"
#include "report/text/text.h"

#include <math.h>

enum { MOST_LISTED = 100 };

static void write_verdict(const json_t *root, struct buffer *out) {
    const json_t *classes = json_object_get(root, "classes");
    const char *positive = json_text_at(root, "positive"), *other = "the rest";
    for (size_t k = 0; json_array_size(classes) == 2 && k < 2; k++)
        if (strcmp(json_string_value(json_array_get(classes, k)), positive) != 0)
            other = json_string_value(json_array_get(classes, k));
    bool separable = json_is_true(json_object_get(root, "separable"));
    terminal_print(out, "%s hyperplane%s separates %s from %s.",
                   separable ? "Linearly separable: a" : "Not linearly separable: no",
                   json_is_true(json_object_get(root, "through_origin")) ? " through the origin"
                                                                         : "",
                   positive, other);
    buffer_text(out, "\n");
    size_t filled = json_count_at(root, "filled");
    if (filled)
        buffer_print(out, "This holds with the column's mean in place of %s missing number%s.\n",
                     grouped_digits(filled).text, plural(filled));
}

static void write_table(struct grid *grid, size_t count, struct buffer *out) {
    buffer_text(out, "\n");
    grid_write(grid, out);
    if (count > MOST_LISTED)
        buffer_print(out, "and %s more; --json lists them all\n",
                     grouped_digits(count - MOST_LISTED).text);
}

static void write_hyperplane(const json_t *root, struct buffer *out) {
    const json_t *features = json_object_get(root, "features"),
                 *weights = json_array_get(json_object_get(root, "weights"), 0),
                 *bias = json_array_get(json_object_get(root, "bias"), 0);
    const double bound = json_number_at(root, "mistake_bound");
    terminal_heading(out, "Margin");
    terminal_print(out, "%s from this hyperplane to the nearest row",
                   number_format_rounded(json_number_at(root, "margin"), 4).text);
    if (!isnan(bound)) {
        terminal_heading(out, "Mistakes");
        /* The factor keeps a rounded bound above the true one. */
        terminal_print(out, "at most %s before --rule classic --init zero converges",
                       bound < 1e12 ? grouped_digits((size_t)bound).text
                                    : number_format_rounded(bound * 1.005, 3).text);
    }
    buffer_text(out, "\n\n");
    terminal_print(out, "The score is above 0 for every row of %s, and below 0 for every other.",
                   json_text_at(root, "positive"));
    buffer_text(out, "\n");
    struct grid grid = {.columns = 2};
    grid_cell(&grid, "feature");
    grid_cell(&grid, "weight");
    grid_cell(&grid, "(bias)");
    grid_cell(&grid, "%s", number_format(json_number_value(bias)).text);
    for (size_t i = 0; i < MIN(json_array_size(features), MOST_LISTED); i++) {
        grid_cell(&grid, "%s", json_string_value(json_array_get(features, i)));
        grid_cell(&grid, "%s", number_format(json_number_value(json_array_get(weights, i))).text);
    }
    write_table(&grid, json_array_size(features), out);
}

static void write_witness(const json_t *root, struct buffer *out) {
    const json_t *witness = json_object_get(root, "witness");
    bool through_origin = json_is_true(json_object_get(root, "through_origin"));
    buffer_text(out, through_origin
                         ? "\nWith these weights, the positive rows and the negative rows have the "
                           "same sum,\nand it cannot lie on both sides of a hyperplane.\n"
                         : "\nWith these weights, the positive rows and the negative rows have the "
                           "same mean,\nand it cannot lie on both sides of a hyperplane.\n");
    if (json_number_at(root, "gap") > 0)
        buffer_text(out, "The two agree to 15 digits in every feature.\n");
    struct grid grid = {.columns = 3};
    grid_cell(&grid, "row");
    grid_cell(&grid, "side");
    grid_cell(&grid, "weight");
    for (size_t i = 0; i < MIN(json_array_size(witness), MOST_LISTED); i++) {
        const json_t *entry = json_array_get(witness, i);
        grid_cell(&grid, "%zu", json_count_at(entry, "row"));
        grid_cell(&grid, "%s",
                  json_is_true(json_object_get(entry, "positive")) ? "positive" : "negative");
        grid_cell(&grid, "%s", number_format(json_number_at(entry, "weight")).text);
    }
    write_table(&grid, json_array_size(witness), out);
    buffer_text(out, "\nThe default rule of `percep train` still finds a good hyperplane.\n"
                     "For a boundary that bends, add hidden layers, as with --hidden 16.\n");
}

void text_separability(const json_t *root, struct buffer *out) {
    text_data(json_object_get(root, "data"), json_count_at(root, "rows"), out);
    write_verdict(root, out);
    if (json_is_true(json_object_get(root, "separable")))
        write_hyperplane(root, out);
    else
        write_witness(root, out);
}
