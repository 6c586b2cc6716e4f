/* Telling what a column holds, from its name and its values. */
#pragma once

#include "base/dictionary.h"
#include "io/numbers.h"

enum kind {
    KIND_NUMBER,
    KIND_CATEGORY,
    KIND_TEXT,
    KIND_IDENTIFIER,
    KIND_DATE,
    KIND_ANNOTATION, /* that its file marks as no input */
    KIND_EMPTY,
    KIND_CONSTANT
};

extern const char *const kind_names[];

bool named_like_identifier(struct span name);
/* Of a name that is like an identifier's: whether it is a person's, rather than a thing's. */
bool named_like_person(struct span name);
/* A weaker hint, which "acid" gives too. */
bool named_like_numbering(struct span name);
bool named_like_time(struct span name);
bool named_like_label(struct span name);
bool named_like_date(struct span name);
/* Whether so many different strings in so many rows are too many for categories. */
bool hardly_repeat(size_t distinct, size_t rows);
/* Whether the cell is a number with more around or in it: "12 kg", "$5", "<0.1", "1,234.5". */
bool is_adorned_number(struct span cell, struct span *unit);
/* `values` are the column's distinct strings, with their counts, and none is missing. The answer
 * is a category, text, an identifier or a date. */
enum kind kind_of_strings(struct span name, const struct dictionary *values);
/* An identifier without the number at its end, as "S01" is of "S01_3"; itself if it has none. */
struct span identifier_stem(struct span identifier);

/* Such as "Total" or "Mean". */
bool is_total_word(struct span cell);
