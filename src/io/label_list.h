/* A cell that lists several labels, as a;b or a,b or ['a', 'b']. */
#pragma once

#include "base/span.h"

/* The cell without any brackets around it. */
static inline struct span label_list_open(struct span cell) {
    const bool bracketed = cell.size > 1 && ((*cell.start == '[' && span_end(cell)[-1] == ']') ||
                                             (*cell.start == '{' && span_end(cell)[-1] == '}'));
    return bracketed ? (struct span){cell.start + 1, cell.size - 2} : cell;
}

static inline bool parts_labels(char c) {
    return c == ';' || c == ',' || c == '|';
}

/* Takes the next label off the front of `rest`. False if there is none. */
static inline bool label_list_take(struct span *rest, struct span *label) {
    while (rest->size && (parts_labels(*rest->start) || is_blank(*rest->start)))
        *rest = span_after(*rest, 1);
    if (!rest->size)
        return false;
    const char first = *rest->start, *end = rest->start;
    const char *quote =
        first == '"' || first == '\'' ? memchr(end + 1, first, rest->size - 1) : nullptr;
    while (end < span_end(*rest) && !parts_labels(*end))
        end++;
    *label =
        quote ? span_between(rest->start + 1, quote) : span_trim(span_between(rest->start, end));
    *rest = span_between(quote ? quote + 1 : end, span_end(*rest));
    return true;
}
