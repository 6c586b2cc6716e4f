#include "data/read_summary.h"

#include "base/number.h"

bool read_summary_leave_out(struct read_summary *summary, struct span column, const char *reason) {
    BUFFER_PUSH(&summary->reasons, const char *, reason);
    return !summary->reasons.failed && dictionary_add(&summary->left_out, column, 0) != NONE;
}

bool read_summary_sentinel(struct read_summary *summary, struct span column, double value,
                           size_t cells) {
    struct buffer text = {};
    buffer_print(&text, "%s in %.*s", number_format_single((float)value).text, (int)column.size,
                 column.start);
    const bool enough =
        dictionary_add(&summary->sentinels, span_of(buffer_string(&text)), cells) != NONE &&
        !text.failed && dictionary_add(&summary->counts[COUNT_MISSING], column, cells) != NONE;
    buffer_free(&text);
    return enough;
}

size_t read_summary_row(const struct read_summary *summary, size_t row) {
    size_t low = 0;
    for (size_t high = summary ? summary->unlabelled.size / sizeof(size_t) : 0; low < high;) {
        const size_t middle = (low + high) / 2;
        if (((const size_t *)summary->unlabelled.bytes)[middle] <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return row + low + (summary ? summary->earlier_rows : 0);
}

struct read_summary *read_summary_copy(const struct read_summary *summary) {
    struct read_summary *copy = duplicate(summary, 1, sizeof *summary);
    if (!copy)
        return nullptr;
    bool done = true;
    struct dictionary *names[] = {&copy->left_out, &copy->sentinels, copy->counts,
                                  copy->counts + COUNT_LIMIT, copy->counts + COUNT_UNSEEN};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct dictionary source = *names[i];
        *names[i] = (struct dictionary){};
        done &= dictionary_add_all(names[i], &source);
    }
    struct buffer *buffers[] = {&copy->files, &copy->group, &copy->label, &copy->reasons,
                                &copy->unlabelled};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        const struct buffer source = *buffers[i];
        *buffers[i] = (struct buffer){};
        buffer_add(buffers[i], source.bytes, source.size);
        done &= !buffers[i]->failed;
    }
    if (!done)
        read_summary_free(copy);
    return done ? copy : nullptr;
}

void read_summary_free(struct read_summary *summary) {
    if (!summary)
        return;
    buffer_free(&summary->files);
    buffer_free(&summary->group);
    buffer_free(&summary->label);
    dictionary_free(&summary->left_out);
    buffer_free(&summary->reasons);
    buffer_free(&summary->unlabelled);
    dictionary_free(&summary->sentinels);
    for (size_t kind = 0; kind < CELL_COUNTS; kind++)
        dictionary_free(&summary->counts[kind]);
    free(summary);
}
