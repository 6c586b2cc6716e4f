/* What a row is labelled with: one class, a set of them, or one for each of its tokens.
 *
 * Sets and sequences are lists of codes in PART_TARGETS. PART_LABELS then holds the first of each
 * list, or 0, for folds to be stratified by. A set may name a class twice.
 *
 * A sequence is one row. Each of its text columns has a line for each token. A line that starts
 * with a tab is no word, but the caller's own features: a tab before each, and after its name, if
 * its value is not 1, FEATURE_VALUE and that number. */
#pragma once

#include "data/scan.h"

enum { MOST_TOKENS = 100000, MOST_TAGS = 2000, FEATURE_VALUE = '\r' };
/* Where each tag goes in the copy of a sequence's lines. UTF-8 has no such byte. */
#define TAG_MARK '\xff'

struct list {
    const int32_t *of;
    size_t count;
};

/* A list for each of some rows. Zeroed means empty. */
struct lists {
    struct buffer items, starts;
};

static inline struct list list_at(const int32_t *items, const size_t *starts, size_t row) {
    static const int32_t none;
    return items ? (struct list){items + starts[row], starts[row + 1] - starts[row]}
                 : (struct list){&none, 0};
}

static inline struct list lists_get(const struct lists *lists, size_t row) {
    return list_at((const int32_t *)lists->items.bytes, (const size_t *)lists->starts.bytes, row);
}

static inline struct list block_targets(const struct block *block, size_t row) {
    return list_at(PART(block, PART_TARGETS, int32_t), PART(block, PART_TARGET_STARTS, size_t),
                   row);
}

void lists_clear(struct lists *lists);
/* Adds a list for the caller to fill. null if there is no memory. */
int32_t *lists_add(struct lists *lists, size_t count);
/* Replaces `lists` with the rows' targets, each code changed to `class_of_label` of it. */
bool lists_gather(struct lists *lists, const struct rows *rows, const int32_t *class_of_label);
void lists_free(struct lists *lists);
