#include "data/read_summary.h"

bool read_summary_leave_out(struct read_summary *summary, struct span column, const char *reason) {
    BUFFER_PUSH(&summary->reasons, const char *, reason);
    return !summary->reasons.failed && dictionary_add(&summary->left_out, column, 0) != NONE;
}

struct read_summary *read_summary_copy(const struct read_summary *summary) {
    struct read_summary *copy = duplicate(summary, 1, sizeof *summary);
    if (!copy)
        return NULL;
    copy->left_out = (struct dictionary){0};
    bool done = dictionary_add_all(&copy->left_out, &summary->left_out);
    struct buffer *buffers[] = {&copy->files, &copy->group, &copy->label, &copy->reasons};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        const struct buffer source = *buffers[i];
        *buffers[i] = (struct buffer){0};
        buffer_add(buffers[i], source.bytes, source.size);
        done &= !buffers[i]->failed;
    }
    if (!done)
        read_summary_free(copy);
    return done ? copy : NULL;
}

void read_summary_free(struct read_summary *summary) {
    if (!summary)
        return;
    buffer_free(&summary->files);
    buffer_free(&summary->group);
    buffer_free(&summary->label);
    dictionary_free(&summary->left_out);
    buffer_free(&summary->reasons);
    free(summary);
}
