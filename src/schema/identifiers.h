/* Telling an identifier from an input by what its values do. Its name is only a hint. */
#pragma once

#include "io/kinds.h"
#include "schema/ranges.h"
#include "schema/repetition.h"

enum identity_verdict {
    IS_INPUT,
    IS_LEAK,       /* an input that gives the label away */
    IS_IDENTIFIER, /* of rows */
    IS_GROUP,      /* an identifier that repeats */
};

struct candidate {
    struct span name;
    bool named; /* like an identifier */
    const struct repetition *repetition;
    const struct range *range;       /* of numbers */
    const struct dictionary *levels; /* of anything else */
    size_t classes;
    double disagreement; /* the chance that two rows differ in their label */
};

percep_status judge_identity(const struct candidate *column, enum identity_verdict *verdict,
                             percep_error *error);
/* How many groups the identifiers form once each loses its last number; 0 if they form none. */
percep_status count_stems(const struct dictionary *identifiers, const struct dictionary *classes,
                          size_t *stems, percep_error *error);
