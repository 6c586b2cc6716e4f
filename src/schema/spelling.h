/* The values of one column, with the spellings of each folded into one. Zeroed means empty. */
#pragma once

#include "config/options.h"

/* What becomes of further values, past MOST_NAMED_LEVELS; see data/buckets.h. */
enum hashing {
    HASH_NEVER,
    HASH_CATEGORIES /* unless they prove to be numbers or text */,
    HASH_ALWAYS
};

struct spelling {
    const char *column;
    int mode;      /* as the option "spelling" */
    bool is_label; /* a label is never missing, and always compared as a number if it is one */
    struct dictionary *values; /* by code, with counts; belongs to the data */
    enum hashing hashing;
    char point;   /* the decimal mark */
    size_t known; /* how many of those a model gave */

    struct dictionary seen, keys;
    struct buffer seen_codes, key_codes; /* an int32_t each */
    uint32_t *bucket_codes;              /* for each bucket, its code plus one, or 0 */
};

/* Takes the present `values` as those of a model. */
percep_status spelling_seed(struct spelling *spelling, percep_error *error);
/* The code of a spelling, which is added if it is new. */
percep_status spelling_add(struct spelling *spelling, struct span text, size_t count, int32_t *code,
                           percep_error *error);
/* For a loop over `spellings` that is at `number`; see dictionary_fetch_ahead. */
void spelling_fetch_ahead(const struct spelling *spelling, const struct dictionary *spellings,
                          size_t number);
/* The code among the model's values, or CODE_UNSEEN. Changes nothing, so threads may share it. */
percep_status spelling_find(const struct spelling *spelling, struct span text, int32_t *code,
                            percep_error *error);
/* Names each new value by its commonest spelling over all ranks, and tells what was folded. */
percep_status spelling_settle(struct spelling *spelling, const percep_options *options,
                              percep_error *error);
void spelling_free(struct spelling *spelling);
