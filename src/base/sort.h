/* Comparisons for qsort. */
#pragma once

static inline int doubles_ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}
