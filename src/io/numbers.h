/* What a cell means in a column of numbers. */
#pragma once

#include <stdint.h>

#include "base/span.h"

enum cell_meaning {
    CELL_IS_NUMBER,
    CELL_IS_LIMIT, /* of detection, as in "<0.3" */
    CELL_IS_TRUTH, /* true or false */
    CELL_IS_GAP,   /* as "." and "None", which among words are words */
    CELL_IS_MISSING,
    CELL_IS_WORD,
};

/* Writes NaN unless it is one of the first three. */
enum cell_meaning cell_number(struct span cell, char point, double *value);
/* Of IEEE 754's 16-bit format. */
double half_value(uint16_t bits);
/* Empty, "?", "NA" and the like. */
bool is_missing_mark(struct span cell);
/* Whether the cell is in the list that the option "missing" gives, which may be null. */
bool is_listed_mark(const char *list, struct span cell);
/* Whether that list turns off the guesses at what is missing. */
static inline bool keeps_marks(const char *list) {
    return list && !strcmp(list, "none");
}
