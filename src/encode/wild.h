/* Wild cells: a few numbers far beyond all the others of their column, as typing errors and the
 * glitches of a sensor are. suspect.h says how far. */
#pragma once

#include "encode/encoder.h"

struct wild_cell {
    size_t rank, row, input;
    size_t class; /* its place in `class_counts`, or NONE */
    double value;
    double low, high; /* of the column's other values */
};

struct wild_search {
    struct view view;
    const percep_options *settings;
    const struct dictionary *class_counts; /* over all ranks */
    size_t most_rows;                      /* that may have wild cells */
    struct buffer
        cells; /* gets a struct wild_cell each, from all ranks, in the order of the rows */
    struct buffer bounds; /* gains a struct bounds for each input that has some */
};

/* Looks through the inputs that fitting or growing the encoder has just found suspect. */
percep_status wild_find(const struct encoder *encoder, struct wild_search *search,
                        percep_error *error);
/* Finds the same cells again, by the bounds that the encoder holds. */
percep_status wild_recall(const struct encoder *encoder, struct wild_search *search,
                          percep_error *error);
/* How many rows the cells are in. */
size_t wild_rows(const struct wild_search *search);
