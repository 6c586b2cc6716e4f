#include "schema/totals.h"

#include "base/number.h"

enum { FEW_ROWS = 20 };

/* Among few rows, "average" may be a rating that happens to come once. */
static bool is_lone_total(const struct spelling *spelling, size_t rows, int32_t code) {
    if (code < 0 || (size_t)code < spelling->known ||
        dictionary_count(spelling->values, (size_t)code) != 1)
        return false;
    struct span word = dictionary_span(spelling->values, (size_t)code);
    return is_total_word(word) && (rows > FEW_ROWS || !span_among(word, "mean|average"));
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

static bool ends_in_total(const struct totals *totals, const struct source *source,
                          const struct spelling *spellings, const struct chunk *chunk) {
    const struct block *block = &chunk->block;
    const size_t row = block->rows - 1, rows = block->first_row + block->rows,
                 categories = source->request->schema->categories;
    if (chunk->last_row_is_total && totals->words == 1)
        return true;
    if (categories && !source->request->model && source->binding.columns[0].role == ROLE_CATEGORY) {
        size_t place = source->binding.columns[0].place;
        if (is_lone_total(&spellings[place], rows,
                          PART(block, PART_CODES, int32_t)[row * categories + place]))
            return true;
    }
    if (!source->binding.labelled)
        return false;
    int32_t label = PART(block, PART_LABELS, int32_t)[row];
    return is_lone_total(&spellings[label_values(source->request->schema)], rows, label) ||
           is_sum_of_labels(&source->request->schema->classes, (size_t)label);
}

void totals_watch(struct totals *totals, const struct source *source,
                  const struct spelling *spellings, const struct chunk *chunk) {
    totals->words += chunk->total_words;
    totals->line = ends_in_total(totals, source, spellings, chunk)
                       ? chunk_line(source, chunk, chunk->last_row)
                       : 0;
}

percep_status totals_refuse(const struct totals *totals, const struct source *source,
                            percep_error *error) {
    if (!totals->line)
        return PERCEP_OK;
    return fail_on_line(source, totals->line, error,
                        "the last row looks like a total or mean of the others; remove it");
}
