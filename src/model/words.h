/* The strongest words of a text model. A word's weight is spread over its character n-grams, so
 * each word is scored as a text of its own. */
#pragma once

#include "base/arena.h"
#include "model/model.h"

enum { WORDS_SHOWN = 10 };

struct word_list {
    size_t count;
    struct strong_word {
        const char *word, *column; /* the column is null if columns have no names */
        size_t input;              /* among the text columns */
        double weight;
    } of[WORDS_SHOWN];
};

/* For each class, the words that speak for it most, strongest first. null if there is no text. */
struct word_list *strongest_words(const percep_model *model, struct arena *arena);
/* Writes what the word adds to each score, `stride` apart. False if there is no memory. */
bool word_weights(const percep_model *model, const struct strong_word *word, double *weights,
                  size_t stride);
