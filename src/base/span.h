/* A borrowed piece of text. */
#pragma once

#include <stddef.h>
#include <string.h>

struct span {
    const char *start;
    size_t size;
};

/* Arguments for "%.*s", cut so that one long cell cannot crowd out a message. */
#define SPAN_SHOWN(span) (int)((span).size < 60 ? (span).size : 60), (span).start

static inline struct span span_of(const char *text) {
    return (struct span){text, strlen(text)};
}

static inline struct span span_between(const char *start, const char *end) {
    return (struct span){start, (size_t)(end - start)};
}

static inline const char *span_end(struct span text) {
    return text.start + text.size;
}

static inline struct span span_after(struct span text, size_t skipped) {
    return (struct span){text.start + skipped, text.size - skipped};
}

/* <ctype.h> depends on the locale; these do not. */
static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static inline bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static inline bool is_letter(char c) {
    return is_upper(c) || is_lower(c);
}

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static inline char to_lower(char c) {
    return (char)(is_upper(c) ? c - 'A' + 'a' : c);
}

static inline struct span span_trim(struct span text) {
    while (text.size && is_blank(text.start[0]))
        text = span_after(text, 1);
    while (text.size && is_blank(text.start[text.size - 1]))
        text.size--;
    return text;
}

static inline bool span_equal(struct span a, struct span b) {
    return a.size == b.size && memcmp(a.start, b.start, a.size) == 0;
}

/* In any case; `prefix` is in lower case. */
static inline bool span_starts(struct span text, const char *prefix) {
    size_t same = 0;
    // NOLINTNEXTLINE(*ArrayBound): supposes that a literal's text may match its closing NUL.
    while (same < text.size && prefix[same] && to_lower(text.start[same]) == prefix[same])
        same++;
    return !prefix[same];
}

/* Takes the text up to the next `separator` off the front of `rest`. */
static inline struct span span_take(struct span *rest, char separator) {
    const char *found = memchr(rest->start, separator, rest->size);
    struct span first = span_between(rest->start, found ? found : span_end(*rest));
    *rest = span_after(*rest, first.size + (found != nullptr));
    return first;
}

/* Whether `text` is, in any case, one of the lower-case `words`, which "|" separates. */
static inline bool span_among(struct span text, const char *words) {
    while (text.size && *words) {
        size_t same = 0;
        while (same < text.size && words[same] && words[same] != '|' &&
               to_lower(text.start[same]) == words[same])
            same++;
        words += same;
        if (same == text.size && (!*words || *words == '|'))
            return true;
        while (*words && *words != '|')
            words++;
        words += *words == '|';
    }
    return false;
}
