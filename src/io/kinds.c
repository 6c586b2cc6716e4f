#include "io/kinds.h"

#include "base/unicode.h"

const char *const kind_names[] = {"number", "category",   "text",  "identifier",
                                  "date",   "annotation", "empty", "constant"};

/* Words end at anything but a letter, and before a capital that follows a small letter. */
static struct span take_word(struct span *rest) {
    while (rest->size && !is_letter(*rest->start))
        *rest = span_after(*rest, 1);
    size_t size = 0;
    while (size < rest->size && is_letter(rest->start[size]) &&
           !(size && is_upper(rest->start[size]) && is_lower(rest->start[size - 1])))
        size++;
    struct span word = {rest->start, size};
    *rest = span_after(*rest, size);
    return word;
}

static struct span last_word(struct span name) {
    struct span last = take_word(&name);
    for (struct span word = take_word(&name); word.size; word = take_word(&name))
        last = word;
    return last;
}

#define RECORDED "patient|subject|participant|sample|specimen|case|record|row|serial|customer|user"

#define PEOPLE                                                                                     \
    "patient|subject|participant|person|individual|respondent|volunteer|donor|animal|mouse|child|" \
    "student|study|case|pat|pt|subj|usubj"
#define STUDY_NUMBERS "idnum|idno|randid|rid|eid|seqn|pid|ptid"

bool named_like_person(struct span name) {
    if (span_among(name, STUDY_NUMBERS "|id|mrn|ssn|uid"))
        return true;
    for (struct span word = take_word(&name); word.size; word = take_word(&name)) {
        const bool joined = word.size > 2 && span_among(span_after(word, word.size - 2), "id");
        if (span_among((struct span){word.start, word.size - 2 * joined}, PEOPLE))
            return true;
    }
    return false;
}

bool named_like_numbering(struct span name) {
    const struct span last = last_word(name);
    return span_starts(name, "id") || span_among(last, "no|nr|nbr|num|key|" PEOPLE) ||
           (last.size > 2 && span_among(span_after(last, last.size - 2), "id"));
}

bool named_like_time(struct span name) {
    for (struct span word = take_word(&name); word.size; word = take_word(&name))
        if (span_among(word,
                       "age|year|years|month|week|day|days|hour|minute|second|time|period|dose"))
            return true;
    return false;
}

bool named_like_identifier(struct span name) {
    if (span_among(name, STUDY_NUMBERS "|row.names"))
        return true;
    if (span_among(
            name,
            "#|index|idx|no|no.|nr|row|unnamed: 0|rownames|patient|subject|subject#|participant"))
        return true;
    struct span rest = name, first = take_word(&rest), last = last_word(name);
    if (last.start == first.start && first.size > 2 &&
        span_among(span_after(first, first.size - 2), "id"))
        return span_among((struct span){first.start, first.size - 2},
                          RECORDED "|uu|gu|p|u|passenger|pat|pt|subj|usubj");
    return (span_among(first, "id") && !is_digit(span_end(name)[-1])) ||
           (span_among(last, "id|uuid|mrn|ssn|identifier") && span_end(last) == span_end(name)) ||
           (span_among(first, RECORDED "|" PEOPLE "|sl|sr") &&
            span_among(last, "no|nr|nbr|num|number|code"));
}

bool named_like_label(struct span name) {
    return span_among(name, "label|class|target|@@class@@");
}

bool named_like_date(struct span name) {
    struct span last = last_word(name);
    return span_among(take_word(&name), "date") || span_among(last, "date|datetime|timestamp|dob");
}

bool hardly_repeat(size_t distinct, size_t rows) {
    enum { FEW_VALUES = 20 };
    return distinct > FEW_VALUES && 2 * distinct > rows;
}

static size_t count_digits(struct span text) {
    size_t digits = 0;
    for (size_t i = 0; i < text.size; i++)
        digits += is_digit(text.start[i]);
    return digits;
}

bool is_adorned_number(struct span cell, struct span *unit) {
    enum { LONGEST_PREFIX = 4, LONGEST_UNIT = 12 };
    size_t start = 0, end = cell.size;
    while (start < end && !is_digit(cell.start[start]) && !is_letter(cell.start[start]))
        start++;
    while (end > start && !is_digit(cell.start[end - 1]))
        end--;
    /* A unit may end in a power, as in "kg/m2". */
    for (size_t i = start; i < end; i++)
        if (is_letter(cell.start[i]) && i > start && cell.start[i - 1] == ' ')
            end = i - 1;
    for (size_t i = start; i < end; i++)
        if (!is_digit(cell.start[i]) && !strchr(",.' ", cell.start[i]) &&
            (unsigned char)cell.start[i] < 0x80)
            return false;
    *unit = span_trim(span_after(cell, end));
    return start < end && is_digit(cell.start[start]) && start <= LONGEST_PREFIX &&
           unit->size <= LONGEST_UNIT && !memchr(unit->start, ' ', unit->size);
}

/* As "Sun Jan 08 23:34:58 +0000 2017" or "3rd of March, 2021": a month and two numbers, among words
 * that only dates have. */
static bool is_date_in_words(struct span cell) {
    enum { LONGEST = 48 };
    size_t numbers = 0, months = 0, others = 0;
    for (size_t i = 0; i < cell.size && cell.size <= LONGEST; i++)
        numbers += is_digit(cell.start[i]) && (!i || !is_digit(cell.start[i - 1]));
    for (struct span word = take_word(&cell); numbers >= 2 && word.size; word = take_word(&cell)) {
        const bool zone = word.size <= 4 && is_upper(span_end(word)[-1]);
        if (span_among(word,
                       "jan|feb|mar|apr|may|jun|jul|aug|sep|sept|oct|nov|dec|january|february|"
                       "march|april|june|july|august|september|october|november|december"))
            months++;
        else
            others +=
                !zone &&
                !span_among(word, "mon|tue|wed|thu|fri|sat|sun|monday|tuesday|wednesday|thursday|"
                                  "friday|saturday|sunday|st|nd|rd|th|of|at|the|am|pm");
    }
    return numbers >= 2 && months == 1 && !others;
}

/* The cell's outline: 9 for a run of digits, Y for four of them, M for a month, and a space for
 * whatever may stand between the parts of a date. */
static bool is_date(struct span cell) {
    char outline[8] = "";
    for (size_t size = 0; cell.size && size < 5;) {
        size_t run = 0;
        while (run < cell.size && is_digit(cell.start[run]))
            run++;
        char c = *cell.start;
        if (run) {
            outline[size++] = (char)(run == 4 ? 'Y' : run <= 2 ? '9' : '?');
        } else if (is_letter(c)) {
            while (run < cell.size && is_letter(cell.start[run]))
                run++;
            struct span stem = {cell.start, MIN(run, 3)};
            outline[size++] =
                run >= 3 && span_among(stem, "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")
                    ? 'M'
                    : '?';
        } else if (!size || outline[size - 1] != ' ') {
            outline[size++] = (char)(strchr("-/., ", c) ? ' ' : c);
        }
        cell = span_after(cell, MAX(run, 1));
    }
    return span_among(span_of(outline), "y 9 9|9 9 y|9 9 9|9 m y|9 m 9|m 9 y|y m 9|9:9:9|9:9") &&
           cell.size <= 24;
}

enum kind kind_of_strings(struct span name, const struct dictionary *values) {
    enum { MANY_VALUES = 100, WORDS_OF_TEXT = 3 };
    size_t rows = 0, words = 0, dates = 0, with_digits = 0;
    for (size_t i = 0; i < values->size; i++) {
        struct span value = dictionary_span(values, i);
        rows += dictionary_count(values, i);
        dates += is_date(value) || is_date_in_words(value);
        with_digits += count_digits(value) > 0;
        /* Scripts without spaces take three bytes a character, and about two characters a word. */
        words += 1 + (value.size - unicode_length(value)) / 4;
        for (size_t j = 1; j < value.size; j++)
            words += is_blank(value.start[j]) && !is_blank(value.start[j - 1]);
    }
    size_t distinct = values->size;
    bool rarely_repeat = 2 * distinct > rows;
    if (10 * dates > 9 * distinct)
        return KIND_DATE;
    if (rarely_repeat && distinct > 4 &&
        span_among(last_word(name), "name|surname|email|phone|address"))
        return KIND_IDENTIFIER;
    if (words >= WORDS_OF_TEXT * distinct && (rarely_repeat || distinct > MANY_VALUES))
        return KIND_TEXT;
    bool coded = 10 * with_digits > 9 * distinct;
    if (hardly_repeat(distinct, rows) || (coded && distinct == rows && rows > 3))
        return KIND_IDENTIFIER;
    return KIND_CATEGORY;
}

struct span identifier_stem(struct span identifier) {
    size_t size = identifier.size;
    while (size && is_digit(identifier.start[size - 1]))
        size--;
    bool numbered = size > 1 && size < identifier.size && strchr("_-.", identifier.start[size - 1]);
    return numbered ? (struct span){identifier.start, size - 1} : identifier;
}

bool is_total_word(struct span cell) {
    /* Most cells that get here are identifiers, which end in a digit. */
    if (cell.size < 2 || cell.size > strlen("grand total:") || is_digit(span_end(cell)[-1]))
        return false;
    cell.size -= span_end(cell)[-1] == ':';
    return span_among(cell, "total|totals|subtotal|grand total|sum|mean|average");
}
