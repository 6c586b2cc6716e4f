/* The lines and cells of a file with a token a line, and guessing its form. */
#pragma once

#include "io/source.h"

enum { MOST_TOKEN_COLUMNS = 64, CONLLU_COLUMNS = 10 };

struct conll_layout {
    enum conll_form { CONLL_COLUMNS, CONLL_U, CONLL_PLAIN /* a sequence a line */ } form;
    size_t width;
    bool tabs;      /* part the cells, which may then hold spaces */
    bool numbered;  /* the first column counts the tokens */
    bool documents; /* the file marks more than one */
    bool likely;    /* it can hardly be an ordinary table */
};

struct conll_line {
    enum line_kind { LINE_BLANK, LINE_COMMENT, LINE_DOCUMENT, LINE_TOKEN } kind;
    struct span text; /* without its line end */
    size_t count;     /* of a token's cells; it may pass those that are kept */
    struct span cells[MOST_TOKEN_COLUMNS];
};

/* Takes a line off the front of `rest`. CoNLL-U's ranges and empty nodes count as comments. */
void conll_take_line(const struct source *source, const struct conll_layout *layout,
                     struct span *rest, struct conll_line *line);
/* Whether a line, with no blanks before it, starts a document. */
bool conll_starts_document(struct span line);
/* From the first lines of a file. */
struct conll_layout conll_guess(struct source *source, struct span head);
