#include "io/cells.h"

static inline bool ends_cell(const struct dialect *dialect, char c) {
    return c == dialect->separator || is_line_end(c) || (dialect->separator == ' ' && c == '\t');
}

static inline const char *skip_blanks(const struct dialect *dialect, const char *at) {
    while (is_blank(*at) && (*at != dialect->separator || *at == ' '))
        at++;
    return at;
}

static const char *line_end(const char *at) {
    while (!is_line_end(*at))
        at++;
    return at;
}

static char unescaped(char c) {
    return (char)(c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c);
}

/* `open` is the opening quote. Leaves the cursor after the closing one. */
static struct span take_quoted(const struct dialect *dialect, const char *open,
                               struct cursor *cursor) {
    const bool arff = dialect->quoting == QUOTING_ARFF, one_line = dialect->quoting != QUOTING_CSV;
    char *out = cursor->room;
    for (const char *at = open + 1; at < cursor->end && !(one_line && is_line_end(*at)); at++) {
        if (*at == *open && (arff || at[1] != *open)) {
            struct span cell = span_between(cursor->room, out);
            if (arff && span_among(cell, "?"))
                cell = span_of("'?'"); /* a value, unlike the bare mark */
            if (!one_line && memchr(cell.start, '\n', cell.size))
                cursor->long_cell = open;
            cursor->room = out;
            cursor->at = at + 1;
            return cell;
        }
        if (arff && *at == '\\' && !is_line_end(at[1]))
            *out++ = unescaped(*++at);
        else
            *out++ = *(at += *at == *open);
    }
    cursor->fault = CELL_UNCLOSED;
    cursor->at = line_end(open);
    return span_between(open, cursor->at);
}

static struct span take_from_line(const struct dialect *dialect, struct cursor *cursor) {
    const char *start = cursor->at;
    while (is_blank(*start))
        start++;
    cursor->at = start;
    while (!is_line_end(*cursor->at) && !(dialect->form == LINES_LABELLED && is_blank(*cursor->at)))
        cursor->at++;
    return span_trim(span_between(start, cursor->at));
}

struct span cells_take(const struct dialect *dialect, struct cursor *cursor) {
    if (dialect->form != LINES_DELIMITED)
        return take_from_line(dialect, cursor);
    const char *start = dialect->keep_blanks ? cursor->at : skip_blanks(dialect, cursor->at);
    if (*start == '"' || (*start == '\'' && dialect->quoting >= QUOTING_SINGLE)) {
        struct cursor quoted = *cursor;
        quoted.fault = CELL_FINE;
        struct span cell = take_quoted(dialect, start, &quoted);
        if (dialect->separator != ' ')
            quoted.at = skip_blanks(dialect, quoted.at);
        if (*quoted.at == '%' && dialect->quoting == QUOTING_ARFF)
            quoted.at = line_end(quoted.at);
        while (!ends_cell(dialect, *quoted.at)) {
            quoted.fault = CELL_TEXT_AFTER_QUOTE;
            quoted.at++;
        }
        if (!quoted.fault || dialect->quoting == QUOTING_CSV || dialect->quoting == QUOTING_ARFF) {
            quoted.fault = MAX(quoted.fault, cursor->fault);
            *cursor = quoted;
            return dialect->keep_blanks ? cell : span_trim(cell);
        }
    }
    const char *at = start;
    while (!ends_cell(dialect, *at))
        at++;
    cursor->at = at;
    for (const char *c = start + 1; dialect->quoting == QUOTING_ARFF && c < at; c++)
        if (*c == '%' && (is_blank(c[-1]) || (is_line_end(*at) && c + 1 < at))) { /* a comment */
            cursor->at = line_end(c);
            at = c;
        }
    return dialect->keep_blanks ? span_between(start, at) : span_trim(span_between(start, at));
}

bool cells_next(const struct dialect *dialect, struct cursor *cursor) {
    if (dialect->separator == ' ')
        cursor->at = skip_blanks(dialect, cursor->at);
    if (is_line_end(*cursor->at))
        return false;
    cursor->at += dialect->separator != ' ';
    return true;
}

void cells_end_line(struct cursor *cursor) {
    const char *at = cursor->at;
    while (at < cursor->end && *at == '\r')
        at++;
    cursor->at = at < cursor->end && *at == '\n' ? at + 1 : cursor->at + 1;
}

/* Alone on its line, "" is how a table of one column writes a missing value. */
static bool is_empty_quoted(const struct dialect *dialect, const char *line, const char *at) {
    return *at == '"' && at[1] == '"' && !dialect->form &&
           (at[2] == dialect->separator || (at > line && is_line_end(at[2])));
}

bool cells_seek_record(const struct dialect *dialect, struct cursor *cursor) {
    while (cursor->at < cursor->end && dialect->form != LINES_PLAIN) {
        const char *at = cursor->at;
        while (is_blank(*at) || *at == dialect->separator ||
               is_empty_quoted(dialect, cursor->at, at))
            at += *at == '"' ? 2 : 1;
        if (*at == '%' && dialect->quoting == QUOTING_ARFF)
            at = line_end(at);
        if (!is_line_end(*at))
            break;
        cursor->at = at + 1;
    }
    return cursor->at < cursor->end;
}

size_t cells_record(const struct dialect *dialect, struct cursor *cursor, struct buffer *cells) {
    static const struct dialect rest_of_line = {.form = LINES_PLAIN};
    size_t count = 0;
    do {
        struct span cell = cells_take(count && dialect->form ? &rest_of_line : dialect, cursor);
        buffer_add(cells, &cell, sizeof cell);
        count++;
    } while (dialect->form ? dialect->form == LINES_LABELLED && count < 2
                           : cells_next(dialect, cursor));
    cells_end_line(cursor);
    return count;
}

size_t whole_lines(struct span text) {
    size_t size = text.size;
    /* A last CR may be the first half of a CRLF. */
    while (size && text.start[size - 1] == '\r')
        size--;
    while (size && !is_line_end(text.start[size - 1]))
        size--;
    return size;
}

static bool opens_cell(const struct dialect *dialect, const char *first, const char *quote) {
    while (quote > first && is_blank(quote[-1]) && !ends_cell(dialect, quote[-1]))
        quote--;
    return quote == first || ends_cell(dialect, quote[-1]);
}

size_t cells_whole(const struct dialect *dialect, struct span text) {
    if (dialect->quoting != QUOTING_CSV || dialect->form != LINES_DELIMITED)
        return whole_lines(text);
    size_t whole = 0;
    for (const char *at = text.start, *end = span_end(text); at < end;) {
        const char *quote = memchr(at, '"', (size_t)(end - at));
        while (quote && !opens_cell(dialect, text.start, quote))
            quote = memchr(quote + 1, '"', (size_t)(end - quote - 1));
        size_t lines = whole_lines(span_between(at, quote ? quote + 1 : end));
        whole = lines ? (size_t)(at - text.start) + lines : whole;
        /* To the closing quote, over any doubled ones. */
        for (; quote; quote++) {
            quote = memchr(quote + 1, '"', (size_t)(end - quote - 1));
            if (!quote || quote + 1 == end || quote[1] != '"')
                break;
        }
        at = quote ? quote + 1 : end;
    }
    return whole;
}
