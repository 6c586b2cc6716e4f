/* Giving rows other columns, once all of them have shown what each column holds. */
#pragma once

#include <math.h>

#include "base/dictionary.h"
#include "base/keymap.h"
#include "data/block.h"
#include "data/schema.h"

/* Where a new input, or the group, comes from. */
struct origin {
    enum role role; /* number, category or text; ROLE_UNUSED for no group */
    size_t place;
    double *numbers;          /* for a category that becomes a number: one for each code */
    struct dictionary levels; /* for one that becomes text */
};

/* It owns all that it points to. Zeroed means empty. */
struct recast {
    size_t old_categories, old_texts, copies;
    struct buffer inputs[ROLE_TEXT + 1]; /* a struct origin each */
    percep_type type;                    /* that the numbers need at least */
    struct buffer sentinels;             /* a struct sentinel each, by the new inputs */
    struct origin group;
    struct keymap group_keys; /* of its values, numbered as `group_codes` is */
    struct buffer group_codes;
};

/* A number of a block, or a code, as a key. */
static inline uint32_t value_key(double value) {
    return isnan(value) ? INT32_MIN : (uint32_t)(int64_t)fmod(value, 0x1p32);
}
uint32_t origin_key(const struct origin *origin, const struct block *block, size_t categories,
                    size_t row);

/* For dense rows. Numbers are rewritten where they lie if they need no more room. */
bool recast_block(const struct recast *recast, struct block *block);
void recast_free(struct recast *recast);
