/* The features of free text. Saved models depend on every detail: docs/model-format.md. */
#pragma once

#include "encode/numbers.h"

/* The low bit of an n-gram's key tells its kind. */
enum { NGRAM_OF_CHARACTERS, NGRAM_OF_WORDS, NGRAM_KINDS };

struct text_scratch {
    struct buffer normal, keys, found;
    struct buffer words; /* a struct span each, into `normal` */
    uint32_t *counts;    /* per n-gram of the encoder; all 0 between rows */
};

/* Appends the key of each n-gram to `scratch->keys`, and lists the words in `scratch->words`. */
void text_ngrams(struct text_scratch *scratch, size_t column, struct span text);
/* Appends the weighted n-grams of one text, and returns how many the encoder knows. */
size_t text_encode(const struct encoder *encoder, struct text_scratch *scratch, size_t column,
                   struct span text, struct entries *entries);
bool text_scratch_failed(const struct text_scratch *scratch);
void text_scratch_free(struct text_scratch *scratch);
