/* Guessing a table's separator, quoting and decimal mark. */
#include "base/number.h"
#include "read/table.h"

enum { RECORDS_TRIED = 400 };

struct guess {
    struct span text;
    struct sample sample;
    struct dialect best;
    double share;
};

static bool try_dialect(struct guess *guess, char separator, enum quoting quoting) {
    struct dialect dialect = {.separator = separator, .point = '.', .quoting = quoting};
    double share = 0;
    if (!sample_split(&guess->sample, &dialect, guess->text, RECORDS_TRIED))
        return false;
    if (sample_usual_width(&guess->sample, &share) > 1 && share > guess->share) {
        guess->best = dialect;
        guess->share = share;
    }
    return true;
}

/* Tab-separated text often has bare quotes, so there they reach past a line only if that is tidier.
 */
static bool try_separator(struct guess *guess, char separator) {
    if (!memchr(guess->text.start, separator, guess->text.size))
        return true;
    return (separator != '\t' || try_dialect(guess, separator, QUOTING_ONE_LINE)) &&
           try_dialect(guess, separator, QUOTING_CSV);
}

static percep_status parse_separator(const char *text, char *separator, percep_error *error) {
    struct span name = span_of(text);
    *separator = (char)(span_among(name, "tab|\\t")     ? '\t'
                        : span_among(name, "space")     ? ' '
                        : span_among(name, "comma")     ? ','
                        : span_among(name, "semicolon") ? ';'
                        : name.size == 1                ? text[0]
                                                        : '\0');
    if (!*separator || strchr("\"\r\n.+-", *separator) || is_digit(*separator) ||
        (unsigned char)*separator > 0x7f)
        return fail(error, PERCEP_BAD_USAGE,
                    "--separator takes tab, space or one character such as ';', not '%s'", text);
    return PERCEP_OK;
}

percep_status dialect_guess(struct span start, const char *separator, bool spaces,
                            struct dialect *dialect, double *share, percep_error *error) {
    struct guess guess = {.text = start, .best = {.separator = ',', .point = '.'}};
    if (separator)
        TRY(parse_separator(separator, &guess.best.separator, error));
    /* Rarer separators come first and win ties: a comma may be a decimal mark. */
    bool enough = true;
    for (const char *next = separator ? (char[]){guess.best.separator, '\0'} : "\t;|,";
         enough && *next; next++)
        enough = try_separator(&guess, *next);
    if (enough && !separator && spaces && guess.share < 0.5)
        enough = try_separator(&guess, ' ');
    sample_free(&guess.sample);
    *dialect = guess.best;
    *share = guess.share;
    return need_memory(enough, error);
}

/* As in 1,234 or 1.234, which may be either a fraction or over a thousand. */
static bool may_be_thousands(struct span cell) {
    if (cell.size && (*cell.start == '-' || *cell.start == '+'))
        cell = span_after(cell, 1);
    return cell.size >= 5 && cell.size <= 7 && *cell.start != '0' &&
           !is_digit(cell.start[cell.size - 4]);
}

char dialect_point(const struct sample *sample) {
    const struct span *cells = (const struct span *)sample->cells.bytes;
    size_t commas = 0, points = 0;
    for (size_t i = 0; i < sample->cells.size / sizeof *cells; i++) {
        double value = 0;
        if (may_be_thousands(cells[i]))
            continue;
        if (memchr(cells[i].start, ',', cells[i].size))
            commas += number_parse(cells[i].start, cells[i].size, ',', &value);
        else if (memchr(cells[i].start, '.', cells[i].size))
            points += number_parse(cells[i].start, cells[i].size, '.', &value);
    }
    return commas > points ? ',' : '.';
}
