/* The columns of a data set, or those that a model expects. */
#pragma once

#include "base/dictionary.h"
#include "config/options.h"

enum role {
    ROLE_UNUSED,
    ROLE_NUMBER,
    ROLE_CATEGORY,
    ROLE_TEXT,
    ROLE_LABEL,
    ROLE_WEIGHT,
    ROLE_GROUP,
    ROLE_COUNT,
};

extern const char *const role_names[ROLE_COUNT];
extern const char *const target_names[TARGET_COUNT];

static inline bool role_is_input(enum role role) {
    return role >= ROLE_NUMBER && role <= ROLE_TEXT;
}

enum { MOST_COLUMNS = 10000000, MOST_CLASSES = 10000 };

/* The high bits of an index in Vowpal Wabbit's format are its namespace, which is known, as there,
 * by its first character. */
enum { NAMESPACE_SHIFT = 24, NAMESPACES = 127 };

static inline uint32_t namespace_of_name(struct span name) {
    return name.size ? (uint8_t)*name.start % NAMESPACES : 0;
}

/* A number such as -999 that stands for a missing one. */
struct sentinel {
    size_t input;
    double value;
};

struct percep_schema {
    /* Every column of a table, used or not. A bare matrix and an indexed file have none. */
    struct dictionary names;
    struct buffer roles; /* a byte per name */
    bool named;          /* the names came from a header, not from positions */
    bool indexed;        /* numbers are known by their index alone, as in svmlight */
    bool exact;          /* spellings were not folded */

    char *missing;           /* the option of that name, or null */
    struct buffer sentinels; /* in the order of their inputs */

    enum target target;
    size_t window, step;   /* not 0 if the rows are samples, to be cut into signals */
    bool single_precision; /* of the model that expects these columns */

    /* How many inputs of each kind. Each kind is numbered in the order of the columns. */
    size_t numbers, categories, texts;
    struct dictionary *levels; /* of each category column */
    struct dictionary classes;
};

/* `name` must be new. */
bool schema_add_column(percep_schema *schema, struct span name, enum role role);
/* Makes room for the levels, once all columns are there. */
bool schema_finish(percep_schema *schema);
/* `list` may be null. */
bool schema_set_missing(percep_schema *schema, const char *list);
/* Copies the columns, but no level and no class. */
bool schema_copy_columns(percep_schema *copy, const percep_schema *schema);
bool schema_copy_levels(percep_schema *copy, const percep_schema *schema);
/* The first column from `from` on that has the role, or NONE. */
size_t schema_next(const percep_schema *schema, enum role role, size_t from);
/* The name of input `index` among those of a role; null if there are no names. Takes linear time.
 */
const char *schema_input_name(const percep_schema *schema, enum role role, size_t index);
/* The class that a user means by `name`, or NONE. */
size_t schema_find_class(const percep_schema *schema, struct span name);
/* Its columns with the label. A model from a bare matrix is as if from its numbers, then a label.
 */
size_t schema_width(const percep_schema *schema);
/* The role of one of those columns. */
enum role schema_role_at(const percep_schema *schema, size_t column);
/* Whether a table without names can have this many columns. */
bool schema_width_fits(const percep_schema *schema, size_t count);
void schema_free(percep_schema *schema);

static inline size_t schema_inputs(const percep_schema *schema) {
    return schema->numbers + schema->categories + schema->texts;
}

static inline enum role schema_role(const percep_schema *schema, size_t column) {
    return (enum role)schema->roles.bytes[column];
}

/* The one input of sequences whose tokens come with the caller's own features. */
#define TOKEN_FEATURES "token features"

static inline bool schema_takes_token_features(const percep_schema *schema) {
    return schema->target == TARGET_SEQUENCE &&
           dictionary_find(&schema->names, span_of(TOKEN_FEATURES)) != NONE;
}
