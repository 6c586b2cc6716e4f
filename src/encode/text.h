/* The features of free text. Saved models depend on every detail: docs/model-format.md. */
#pragma once

#include "encode/numbers.h"

/* The low bit of an n-gram's key tells its kind. */
enum { GRAM_OF_CHARACTERS, GRAM_OF_WORDS, GRAM_KINDS };

struct text_pad {
    struct buffer normal, keys, found;
    struct buffer words; /* a struct span each, into `normal` */
    uint32_t *counts;    /* per n-gram of the encoder; all 0 between rows */
};

/* Appends the key of each n-gram to `pad->keys`, and lists the words in `pad->words`. */
void text_grams(struct text_pad *pad, size_t column, struct span text);
/* Appends the weighted n-grams of one text, and returns how many the encoder knows. */
size_t text_encode(const struct encoder *encoder, struct text_pad *pad, size_t column,
                   struct span text, struct entries *entries);
bool text_pad_failed(const struct text_pad *pad);
void text_pad_free(struct text_pad *pad);
