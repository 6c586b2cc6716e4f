/* The transform of free text: n-grams weighted by tf-idf. */
#pragma once

#include "encode/encoder.h"
#include "encode/ngrams.h"

/* Appends the weighted n-grams of one text, and returns how many the encoder knows. */
size_t text_encode(const struct encoder *encoder, struct text_scratch *scratch, size_t column,
                   struct span text, struct entries *entries);
/* For each text column: its common words, a NUL after each, then a line end. */
const struct buffer *text_words(const struct encoder *encoder);
/* Whether an n-gram is a word or a pair of them, rather than characters. */
bool ngram_is_of_words(const struct encoder *encoder, size_t ngram);
