/* What a source says of its columns. The schema stage knows nothing else of a format. */
#pragma once

#include "config/options.h"
#include "io/kinds.h"

/* More fractions than this say nothing new about a column. */
enum { ENOUGH_FRACTIONS = 100 };

struct column_profile {
    struct dictionary values; /* with counts; not the missing, nor further fractions */
    size_t numbers, missing, strings;
};

enum name_origin { NAME_GIVEN, NAME_MADE_UP, NAME_REPEATED };

/* Zeroed means empty. */
struct table {
    const char *name;         /* for messages */
    struct dictionary names;  /* each count is an enum name_origin */
    struct buffer declared;   /* empty, or an enum kind a column, with KIND_EMPTY for "unknown" */
    struct dictionary levels; /* see table_declare_level */
    size_t label; /* from 1, the column that the file itself marks as the class; else 0 */
    struct buffer label_columns; /* a size_t for each of several that it marks so */
    enum target target;          /* that the file itself shows */
    bool documents;              /* its sequences come in those */
    size_t channels;             /* of a file of signals; else 0 */
    size_t late_columns;         /* the last ones, which the first row did not have */
    bool named;                  /* the names came from a header, not from positions */
    bool sparse;                 /* a row lists only the numbers that are not 0 */
    bool indexed;                /* and they have an index, but no column */
    bool exact;                  /* its values are declared, so spellings need no folding */
    bool lines;                  /* a row is a line of text, perhaps after a label */
    char point, separator;       /* the decimal mark, and what parts the cells of delimited text */

    struct column_profile *profiles; /* of its first `rows` rows; may be null */
    size_t rows;
    bool complete; /* the data set has no other rows */
};

percep_status table_check_width(size_t width, percep_error *error);
/* Adds a column under a distinct name. An empty one becomes its number. */
percep_status table_add_column(struct table *table, struct span name, percep_error *error);
/* A column with declared levels may have no other values. False if there is no memory. */
bool table_declare_level(struct table *table, size_t column, struct span value);
bool table_allows(const struct table *table, size_t column, struct span value);
void table_free(struct table *table);

/* Counts a cell that `rows` rows have. False if there is no memory. */
bool profile_add(struct column_profile *profile, struct span cell, size_t rows, char point);
void profiles_free(struct column_profile *profiles, size_t count);

/* null if no row is profiled. */
static inline const struct column_profile *table_profile(const struct table *table, size_t column) {
    return table->rows ? &table->profiles[column] : nullptr;
}
