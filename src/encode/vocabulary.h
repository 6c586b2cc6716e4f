/* Choosing the n-grams of free text, in bounded memory. */
#pragma once

#include "base/keymap.h"
#include "encode/transform.h"

enum text_array {
    ARRAY_NGRAM_KEYS,
    ARRAY_NGRAM_WEIGHTS, /* a float per n-gram: its inverse document frequency */
    ARRAY_WORDS,         /* per text column: common words, a NUL after each, then a line end */
};

/* Appends those that are not `known`. */
percep_status fit_vocabulary(struct transformer *transformer, const struct keymap *known,
                             const struct fitting *fitting, percep_error *error);
