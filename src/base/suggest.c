#include "base/suggest.h"

#include "base/memory.h"

enum { LONGEST = 64 };

/* Levenshtein distance, ignoring case. */
static size_t edit_distance(struct span a, struct span b) {
    size_t row[LONGEST + 1];
    for (size_t j = 0; j <= b.size; j++)
        row[j] = j;
    for (size_t i = 0; i < a.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b.size; j++) {
            size_t replace = diagonal + (to_lower(a.start[i]) != to_lower(b.start[j]));
            diagonal = row[j + 1];
            row[j + 1] = MIN(replace, MIN(row[j], diagonal) + 1);
        }
    }
    return row[b.size];
}

void suggestion_consider(struct suggestion *suggestion, const char *name) {
    struct span typed = {suggestion->typed.start, MIN(suggestion->typed.size, LONGEST)};
    struct span known = {name, strnlen(name, LONGEST)};
    size_t distance = edit_distance(typed, known);
    bool close = distance <= MAX(typed.size, known.size) / 2;
    if (close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

const char *percep_nearest_name(const char *typed, const char *const *names, size_t count) {
    struct suggestion suggestion = {.typed = span_of(typed)};
    for (size_t i = 0; i < count; i++)
        suggestion_consider(&suggestion, names[i]);
    return suggestion.best;
}
