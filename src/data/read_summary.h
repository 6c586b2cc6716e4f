/* What reading a data set's files found and decided, for reports. */
#pragma once

#include "base/dictionary.h"

struct read_summary {
    struct buffer files; /* their paths, a NUL after each */
    const char *format;
    char separator; /* 0 unless the first file is delimited text */
    bool header;
    bool streamed;
    struct buffer group; /* the column that rows are grouped by; empty if there is none */

    /* The rest is set only if the roles of columns were inferred, rather than a model's. */
    bool inferred;
    struct buffer label;
    const char *label_choice; /* "given", "named", "first" or "last"; NULL without that column */
    size_t numbers, categories, texts;
    struct dictionary left_out;
    struct buffer reasons; /* a static string for each of `left_out` */
};

bool read_summary_leave_out(struct read_summary *summary, struct span column, const char *reason);
/* NULL if there is no memory. */
struct read_summary *read_summary_copy(const struct read_summary *summary);
void read_summary_free(struct read_summary *summary);
