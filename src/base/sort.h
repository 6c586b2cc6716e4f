/* Comparisons for qsort. */
#pragma once

#include <stdint.h>

static inline int doubles_ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

struct sparse_entry {
    uint32_t index;
    double value;
};

static inline int entries_by_index(const void *left, const void *right) {
    const struct sparse_entry *a = left, *b = right;
    return (a->index > b->index) - (a->index < b->index);
}
