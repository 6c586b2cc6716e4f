/* What reading a data set's files found and decided, for reports. */
#pragma once

#include "base/dictionary.h"

enum cell_count { COUNT_MISSING, COUNT_LIMIT, COUNT_UNSEEN, CELL_COUNTS };

struct read_summary {
    struct buffer files; /* their paths, a NUL after each */
    const char *format;
    char separator; /* 0 unless the first file is delimited text */
    bool header;
    bool streamed;
    struct buffer group; /* the column that rows are grouped by; empty if there is none */

    size_t rows, groups;
    size_t earlier_rows,
        earlier_unlabelled; /* in the pieces of a pipe that are gone; the first has both kinds */
    bool by_stem;           /* a group is an identifier without its last number */
    struct dictionary counts[CELL_COUNTS]; /* of cells, by the name of their column */
    struct dictionary sentinels;           /* such as "-999 in bmi", with their counts */
    bool marks_in_categories;              /* some cell such as "NA" was among words */
    struct buffer
        unlabelled; /* for each row left out as such, a size_t: how many rows were kept before it */
    uint64_t checksum; /* XXH3 of the files' bytes; 0 unless a page of plots is wanted */

    /* The rest is set only if the roles of columns were inferred, rather than a model's. */
    bool inferred;
    struct buffer label;
    const char *label_choice; /* "given", "named", "first" or "last"; null without that column */
    size_t numbers, categories, texts;
    struct dictionary left_out;
    struct buffer reasons; /* a static string for each of `left_out` */
};

bool read_summary_leave_out(struct read_summary *summary, struct span column, const char *reason);
/* Counts the cells as missing too. */
bool read_summary_sentinel(struct read_summary *summary, struct span column, double value,
                           size_t cells);
static inline size_t read_summary_unlabelled(const struct read_summary *summary) {
    return summary ? summary->earlier_unlabelled + summary->unlabelled.size / sizeof(size_t) : 0;
}
/* A row's number in the files, where some were left out. Both count from 0. */
size_t read_summary_row(const struct read_summary *summary, size_t row);
/* null if there is no memory. */
struct read_summary *read_summary_copy(const struct read_summary *summary);
void read_summary_free(struct read_summary *summary);
