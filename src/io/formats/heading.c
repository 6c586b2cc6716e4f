#include "io/formats/heading.h"

#include "base/number.h"
#include "data/select.h"

enum { WIDE = 8, MANY_REPEATS = 10 };

/* A record's cells, counted by how they compare with the cells below them. */
struct evidence {
    size_t numbers, missing;
    size_t familiar;     /* words that the column has again, or sentences above sentences */
    size_t over_numbers; /* words above numbers */
    size_t over_repeats; /* new words above words that repeat */
    size_t stranger;     /* a column whose values repeat so much that a new word is odd, or NONE */
    bool label_name;
};

static bool model_knows(const struct request *request, struct span cell) {
    const percep_schema *schema = request->schema;
    bool known = schema_find_class(schema, cell) != NONE;
    for (size_t j = 0; !known && j < schema->categories; j++)
        known = dictionary_find(&schema->levels[j], cell) != NONE;
    return known;
}

static bool is_sentence(struct span cell) {
    span_take(&cell, ' ');
    span_take(&cell, ' ');
    return cell.size > 0;
}

static bool is_familiar(const struct column_profile *below, struct span cell) {
    struct span without_stop = {cell.start, cell.size - (span_end(cell)[-1] == '.')};
    if ((below->strings && column_named(&below->values, cell) != NONE) ||
        dictionary_find(&below->values, without_stop) != NONE)
        return true;
    return is_sentence(cell) && below->values.size && 2 * below->values.size > below->strings &&
           is_sentence(dictionary_span(&below->values, 0));
}

/* Files that were joined have their header again, which makes its names no more like data. */
static size_t count_copies(const struct sample *sample, size_t record) {
    const char *start = sample_record(sample, record)->start;
    size_t size = strcspn(start, "\r\n") + 1, copies = 0;
    for (size_t i = record + 1; i + 1 < sample->count; i++)
        copies += !strncmp(sample_record(sample, i)->start, start, size);
    return copies;
}

static bool is_only_in_copies(const struct column_profile *below, struct span cell, size_t copies) {
    size_t value = dictionary_find(&below->values, cell);
    return value != NONE && dictionary_count(&below->values, value) <= copies &&
           (below->numbers > below->strings || below->strings >= MANY_REPEATS * copies);
}

static struct evidence weigh(const struct request *request, const struct sample *sample,
                             size_t record) {
    struct evidence found = {.stranger = NONE};
    const size_t copies = count_copies(sample, record);
    for (size_t j = 0; j < sample->width; j++) {
        const struct column_profile *below = &sample->profiles[j];
        struct span cell = sample_cells(sample, record)[j];
        if (is_missing_mark(cell) ||
            (below->numbers && cell_number(cell, sample->point, &(double){}) < CELL_IS_WORD &&
             !sample_is_number(sample, cell))) {
            found.missing += j > 0; /* Row numbers often have no name. */
        } else if (sample_is_number(sample, cell)) {
            found.numbers++;
        } else if ((is_familiar(below, cell) && !is_only_in_copies(below, cell, copies)) ||
                   (j < CELLS_TRIED && model_knows(request, cell))) {
            found.familiar++;
        } else {
            size_t present = below->numbers + below->strings;
            found.label_name |= named_like_label(cell);
            found.over_numbers += below->numbers > below->strings;
            found.over_repeats += below->numbers <= below->strings &&
                                  4 * below->values.size <= 3 * present && present;
            if (present && present >= MANY_REPEATS * below->values.size)
                found.stranger = j;
        }
    }
    return found;
}

/* Names that are numbers run in order, as wavelengths do, or count, as a data frame's 0, 1, 2. */
enum sequence { SEQUENCE_NONE, SEQUENCE_ORDERED, SEQUENCE_COUNTING };

static enum sequence find_sequence(const struct sample *sample, size_t record) {
    size_t seen = 0, rises = 0, falls = 0, steps = 0;
    double first = 0, last = 0, value = 0;
    for (size_t j = 0; j < sample_record(sample, record)->count; j++) {
        struct span cell = sample_cells(sample, record)[j];
        if (!number_parse(cell.start, cell.size, sample->point, &value))
            continue;
        first = seen ? first : value;
        rises += seen && value > last;
        falls += seen && value < last;
        steps += value == first + (double)seen && !memchr(cell.start, sample->point, cell.size);
        last = value;
        seen++;
    }
    if (seen < 3 || MAX(rises, falls) + 1 < seen)
        return SEQUENCE_NONE;
    return steps == seen && (first == 0 || (first == 1 && seen > WIDE)) ? SEQUENCE_COUNTING
                                                                        : SEQUENCE_ORDERED;
}

static bool has_column_of_fractions(const struct sample *sample) {
    enum { LEAST_VALUES = 4 };
    for (size_t j = 0; j < sample->width; j++) {
        const struct dictionary *values = &sample->profiles[j].values;
        size_t fractions = 0;
        while (fractions < values->size &&
               strchr(dictionary_name(values, fractions), sample->point))
            fractions++;
        if (fractions == values->size && fractions >= LEAST_VALUES && !sample->profiles[j].strings)
            return true;
    }
    return false;
}

static bool counts_columns(const struct sample *sample, size_t record) {
    return sample->rows && find_sequence(sample, record) == SEQUENCE_COUNTING &&
           (sample->width > WIDE || has_column_of_fractions(sample));
}

/* A few rows show little, but the known columns say what a row of data must have. */
static enum heading judge_for_schema(const struct request *request, const struct sample *sample,
                                     struct evidence found) {
    const percep_schema *schema = request->schema;
    if (found.numbers || found.familiar || found.missing)
        return HEADING_NO;
    if (schema->numbers)
        return HEADING_YES;
    return schema->categories && sample->width > 1 && sample->rows ? HEADING_UNCLEAR : HEADING_NO;
}

static enum heading judge_words(const struct request *request, const struct sample *sample,
                                struct evidence found) {
    if (found.over_numbers + found.over_repeats > found.familiar)
        return HEADING_YES;
    if (found.familiar || request->labels_only)
        return HEADING_NO;
    return sample->rows ? HEADING_UNCLEAR : HEADING_YES;
}

static enum heading judge_with_numbers(const struct sample *sample, size_t record,
                                       struct evidence found) {
    const size_t words = found.over_numbers + found.over_repeats, last = sample->width - 1;
    const enum sequence sequence = find_sequence(sample, record);
    if (found.over_numbers && words > found.numbers + found.familiar)
        return HEADING_YES;
    if (found.familiar)
        return HEADING_NO;
    if (words && sequence &&
        (sequence == SEQUENCE_COUNTING || found.numbers > WIDE || found.over_numbers > 1))
        return HEADING_YES;
    if (sequence == SEQUENCE_COUNTING &&
        dictionary_find(&sample->profiles[last].values, sample_cells(sample, record)[last]) == NONE)
        return sample->rows > WIDE ? HEADING_YES : HEADING_UNCLEAR;
    return found.stranger != NONE || (sequence && found.over_numbers) ? HEADING_UNCLEAR
                                                                      : HEADING_NO;
}

enum heading heading_judge(const struct request *request, const struct sample *sample,
                           size_t record, size_t *doubtful) {
    struct evidence found = weigh(request, sample, record);
    if (doubtful)
        *doubtful = found.stranger;
    if (found.label_name || found.over_numbers > found.numbers + found.familiar ||
        (!found.familiar && counts_columns(sample, record)))
        return HEADING_YES;
    if (request_has_schema(request))
        return judge_for_schema(request, sample, found);
    return found.numbers ? judge_with_numbers(sample, record, found)
                         : judge_words(request, sample, found);
}

bool heading_is_plain(const struct request *request, const struct sample *sample, size_t record) {
    struct evidence found = weigh(request, sample, record);
    return !found.numbers && !found.familiar &&
           (found.over_numbers > 1 || (found.over_repeats > 1 && found.stranger != NONE) ||
            (found.over_numbers && found.label_name));
}

bool heading_is_known(const struct request *request, const struct sample *sample, size_t record) {
    const percep_schema *schema = request->schema;
    const size_t count = MIN(sample_record(sample, record)->count, CELLS_TRIED);
    size_t words = 0, numbers = 0, misses = 0;
    if (!request_has_schema(request) || !schema->named)
        return false;
    for (size_t j = 0; j < count; j++) {
        struct span cell = sample_cells(sample, record)[j];
        if (sample_is_number(sample, cell))
            ++*(dictionary_find(&schema->names, cell) != NONE ? &numbers : &misses);
        else
            words += column_named(&schema->names, cell) != NONE;
    }
    size_t expected = MIN(schema->numbers + schema->categories + schema->texts, count);
    if (words)
        return 2 * (words + numbers) >= expected && misses <= words + numbers;
    return numbers + 1 >= expected && !misses && find_sequence(sample, record);
}
