/* A spreadsheet's last row may sum the others, and would pass for one of them. It shows by a word
 * such as "Total" that no other row has, or by a label that is the sum of the other labels. */
#include "base/number.h"
#include "read/table.h"

enum { FEW_ROWS = 20 };

bool is_summary_word(struct span cell) {
    /* Most cells that get here are identifiers, which end in a digit. */
    if (cell.size < 2 || cell.size > strlen("grand total:") || is_digit(span_end(cell)[-1]))
        return false;
    cell.size -= span_end(cell)[-1] == ':';
    return span_among(cell, "total|totals|subtotal|grand total|sum|mean|average");
}

/* Among few rows, "average" may be a rating that happens to come once. */
static bool is_lone_summary(const struct reader *reader, size_t column, int32_t code) {
    const struct spelling *spelling = &reader->spellings[column];
    if (code < 0 || (size_t)code < spelling->known ||
        dictionary_count(spelling->values, (size_t)code) != 1)
        return false;
    struct span word = dictionary_span(spelling->values, (size_t)code);
    return is_summary_word(word) &&
           (reader->data->rows > FEW_ROWS || !span_among(word, "mean|average"));
}

static bool is_sum_of_labels(const struct dictionary *classes, size_t code) {
    double sum = 0, own = 0, largest = 0;
    if (classes->size < 3 || dictionary_count(classes, code) != 1)
        return false;
    for (size_t i = 0; i < classes->size; i++) {
        double x = 0;
        if (!number_parse(dictionary_name(classes, i), dictionary_span(classes, i).size, '.', &x))
            return false;
        own = i == code ? x : own;
        sum += i == code ? 0 : x * (double)dictionary_count(classes, i);
        largest = i == code ? largest : MAX(largest, x);
    }
    return own == sum && own > largest + 1;
}

static bool ends_in_summary(const struct reader *reader, const struct chunk *chunk) {
    const struct block *block = &chunk->block;
    const size_t row = block->rows - 1, categories = reader->data->schema.categories;
    if (chunk->last_row_summarises && reader->summary_words == 1)
        return true;
    if (categories && !reader->model && reader->layout.columns[0].role == ROLE_CATEGORY) {
        size_t place = reader->layout.columns[0].place;
        if (is_lone_summary(reader, place,
                            PART(block, PART_CODES, int32_t)[row * categories + place]))
            return true;
    }
    if (!reader->layout.labelled)
        return false;
    int32_t label = PART(block, PART_LABELS, int32_t)[row];
    return is_lone_summary(reader, label_values(reader), label) ||
           is_sum_of_labels(&reader->data->schema.classes, (size_t)label);
}

void summary_watch(struct reader *reader, const struct chunk *chunk) {
    reader->summary_words += chunk->summary_words;
    reader->summary_line = 0;
    if (ends_in_summary(reader, chunk))
        reader->summary_line =
            chunk->first_line +
            count_lines(reader, span_between(chunk->text.bytes, chunk->last_row));
}

percep_status summary_refuse(const struct reader *reader, percep_error *error) {
    if (!reader->summary_line)
        return PERCEP_OK;
    return fail(error, PERCEP_BAD_DATA,
                "%s, line %zu: the last row looks like a total or mean of the others; remove it",
                reader->input.name, reader->summary_line);
}
