#include "data/targets.h"

void lists_clear(struct lists *lists) {
    lists->items.size = lists->starts.size = 0;
    BUFFER_PUSH(&lists->starts, size_t, 0);
}

int32_t *lists_add(struct lists *lists, size_t count) {
    int32_t *items = buffer_extend(&lists->items, count * sizeof *items);
    BUFFER_PUSH(&lists->starts, size_t, lists->items.size / sizeof *items);
    return lists->starts.failed ? nullptr : items;
}

bool lists_gather(struct lists *lists, const struct rows *rows, const int32_t *class_of_label) {
    lists_clear(lists);
    for (size_t i = 0; i < rows->count; i++) {
        const struct list labels = block_targets(rows->block, rows->index[i]);
        int32_t *classes = lists_add(lists, labels.count);
        if (!classes)
            return false;
        for (size_t j = 0; j < labels.count; j++)
            classes[j] = class_of_label[labels.of[j]];
    }
    return true;
}

void lists_free(struct lists *lists) {
    buffer_free(&lists->items);
    buffer_free(&lists->starts);
}
