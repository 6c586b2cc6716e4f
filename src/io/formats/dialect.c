#include "io/formats/dialect.h"

#include "base/number.h"

struct guess {
    struct span text;
    struct sample sample;
    struct dialect best;
    struct shape shape;
};

/* The separator that splits more records alike wins. Between equals, the one that gives more
 * numbers does, but a tab is hardly ever part of a cell. A space often is, so it needs more. */
static bool is_better(const struct guess *guess, char separator, struct shape shape) {
    const struct shape *best = &guess->shape;
    if (shape.width < 2)
        return false;
    if (separator == ' ' && best->share >= 0.5) {
        bool mostly_numbers = 2 * shape.numbers > (double)MIN(shape.width, CELLS_TRIED);
        return guess->best.separator == ',' && shape.numbers > best->numbers &&
               shape.alike + mostly_numbers > best->alike;
    }
    if (shape.alike != best->alike)
        return shape.alike > best->alike;
    return shape.numbers > best->numbers && guess->best.separator != '\t';
}

static bool try_dialect(struct guess *guess, char separator, enum quoting quoting) {
    struct dialect dialect = {.separator = separator, .point = '.', .quoting = quoting};
    if (!sample_split(&guess->sample, &dialect, guess->text, RECORDS_WEIGHED))
        return false;
    struct shape shape = sample_shape(&guess->sample);
    if (is_better(guess, separator, shape)) {
        guess->best = dialect;
        guess->shape = shape;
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

/* Whether most cells that are not numbers stand between single quotes. */
static bool is_single_quoted(struct guess *guess, bool *enough) {
    struct dialect dialect = guess->best;
    dialect.quoting = QUOTING_SINGLE;
    size_t quoted = 0, bare = 0;
    if (!memchr(guess->text.start, '\'', MIN(guess->text.size, STAGE_BYTES)))
        return false;
    *enough = sample_split(&guess->sample, &dialect, guess->text, RECORDS_WEIGHED);
    const struct span *cells = (const struct span *)guess->sample.cells.bytes;
    for (size_t i = 0; *enough && i < guess->sample.cells.size / sizeof *cells; i++) {
        const bool unquoted =
            cells[i].start >= guess->text.start && cells[i].start <= span_end(guess->text);
        quoted += !unquoted;
        bare += unquoted && !is_missing_mark(cells[i]) &&
                !sample_is_number(&guess->sample, cells[i]) &&
                i >= sample_record(&guess->sample, 0)->count;
    }
    return quoted > 4 * bare && !memchr(guess->text.start, '"', MIN(guess->text.size, STAGE_BYTES));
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
    if (enough && !separator && spaces)
        enough = try_separator(&guess, ' ');
    if (enough && is_single_quoted(&guess, &enough))
        guess.best.quoting = QUOTING_SINGLE;
    sample_free(&guess.sample);
    *dialect = guess.best;
    *share = guess.shape.share;
    return need_memory(enough, error);
}

/* As in 1,234 or 1.234, which may be either a fraction or over a thousand. */
static bool may_be_thousands(struct span cell) {
    if (cell.size && (*cell.start == '-' || *cell.start == '+'))
        cell = span_after(cell, 1);
    return cell.size >= 5 && cell.size <= 7 && *cell.start != '0' &&
           !is_digit(cell.start[cell.size - 4]);
}

/* The cells that can only be numbers with this decimal mark. */
static size_t count_fractions(const struct sample *sample, char point) {
    const struct span *cells = (const struct span *)sample->cells.bytes;
    size_t count = 0;
    for (size_t i = 0; i < sample->cells.size / sizeof *cells; i++) {
        double value = 0;
        count += memchr(cells[i].start, point, cells[i].size) && !may_be_thousands(cells[i]) &&
                 number_parse(cells[i].start, cells[i].size, point, &value);
    }
    return count;
}

char dialect_point(const struct sample *sample) {
    size_t commas = count_fractions(sample, ',');
    return commas && commas > count_fractions(sample, '.') ? ',' : '.';
}

/* A value with a point, in a column that also has hundreds without one. */
static size_t find_thousands(const struct dictionary *values) {
    size_t pointed = NONE;
    bool hundreds = false;
    for (size_t i = 0; i < values->size; i++) {
        struct span value = dictionary_span(values, i);
        if (memchr(value.start, '.', value.size))
            pointed = may_be_thousands(value) ? MIN(i, pointed) : pointed;
        else if (value.size > 3 && *value.start != '-')
            return NONE;
        else
            hundreds |= value.size >= 3 && *value.start != '-';
    }
    return hundreds ? pointed : NONE;
}

percep_status dialect_check_points(const struct source *source, const struct sample *sample,
                                   percep_error *error) {
    const struct table *table = &source->table;
    if (source->request->options->decimal || table->separator == ',' || sample->point != '.')
        return PERCEP_OK;
    for (size_t j = 0; table->rows && j < table->names.size; j++) {
        const struct dictionary *values = &table->profiles[j].values;
        size_t value =
            source->binding.columns[j].role == ROLE_NUMBER ? find_thousands(values) : NONE;
        if (value == NONE)
            continue;
        if (count_fractions(sample, '.'))
            break;
        struct span text = dictionary_span(values, value);
        const char *at = memmem(source->head.bytes, source->head.size, text.start, text.size);
        return fail_in_head(source, at ? at : source->head.bytes, error,
                            "column '%s' holds '%s', whose point may mark thousands; remove "
                            "such marks or, if it is a fraction, use --decimal point",
                            dictionary_name(&table->names, j), text.start);
    }
    return PERCEP_OK;
}
