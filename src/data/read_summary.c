#include "data/read_summary.h"

bool read_summary_leave_out(struct read_summary *summary, struct span column, const char *reason) {
    BUFFER_PUSH(&summary->reasons, const char *, reason);
    return !summary->reasons.failed && dictionary_add(&summary->left_out, column, 0) != NONE;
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
