/* Splitting delimited text into records and cells. All text here ends in a line end. */
#pragma once

#include "base/memory.h"
#include "base/span.h"

enum quoting {
    QUOTING_CSV,      /* "a ""b"" c", over any number of lines */
    QUOTING_ONE_LINE, /* the same where that fits on a line; any other quote is itself */
    QUOTING_SINGLE,   /* as QUOTING_ONE_LINE, with ' */
    QUOTING_ARFF,     /* ' or ", with backslash escapes, on one line */
};

enum line_form {
    LINES_DELIMITED,
    LINES_LABELLED, /* a label, blanks, then text */
    LINES_PLAIN,    /* text alone */
};

struct dialect {
    char separator; /* ' ' stands for any run of blanks */
    char point;
    enum quoting quoting;
    enum line_form form;
    bool keep_blanks; /* around cells */
};

enum cell_fault { CELL_FINE, CELL_UNCLOSED, CELL_TEXT_AFTER_QUOTE };

/* A cursor in some text. Cells that had escapes are rewritten into `room`, which must be as large
 * as the text, so earlier cells stay valid. */
struct cursor {
    const char *at, *end;
    char *room;
    enum cell_fault fault;
    const char *long_cell; /* the opening quote of the last cell that had a line end */
};

static inline struct cursor cursor_on(struct span text, char *room) {
    return (struct cursor){text.start, span_end(text), room, CELL_FINE, nullptr};
}

/* Takes one cell, and leaves the cursor on the separator or line end that follows it. */
struct span cells_take(const struct dialect *dialect, struct cursor *cursor);
/* Steps over the separator after a cell. False at the end of the record. */
bool cells_next(const struct dialect *dialect, struct cursor *cursor);
/* Steps over the line end that the cursor is on. */
void cells_end_line(struct cursor *cursor);
/* Steps over lines that hold only blanks and separators. False at the end of the text. */
bool cells_seek_record(const struct dialect *dialect, struct cursor *cursor);
/* Appends a struct span for each cell of a record, steps past it, and returns their number. */
size_t cells_record(const struct dialect *dialect, struct cursor *cursor, struct buffer *cells);
/* How many leading bytes of any text are whole records. */
size_t cells_whole(const struct dialect *dialect, struct span text);
/* How many leading bytes are whole lines. */
size_t whole_lines(struct span text);
