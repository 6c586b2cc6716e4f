/* The n-grams of free text. Saved models depend on every detail: docs/model-format.md. */
#pragma once

#include "base/memory.h"
#include "base/span.h"

/* The low bit of an n-gram's key tells its kind. */
enum { NGRAM_OF_CHARACTERS, NGRAM_OF_WORDS, NGRAM_KINDS };

struct text_scratch {
    struct buffer normal, keys, found;
    struct buffer words; /* a struct span each, into `normal` */
    uint32_t *counts;    /* per n-gram of the encoder; all 0 between rows */
};

/* Appends the key of each n-gram to `scratch->keys`, and lists the words in `scratch->words`. */
void text_ngrams(struct text_scratch *scratch, size_t column, struct span text);

bool text_scratch_failed(const struct text_scratch *scratch);
void text_scratch_free(struct text_scratch *scratch);
