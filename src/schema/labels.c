#include "schema/labels.h"

#include "base/number.h"

#include <math.h>

static bool looks_continuous(const struct source *source, const struct dictionary *values,
                             size_t rows, bool final) {
    enum { FEW_FRACTIONS = 10, FEW_WHOLES = 30 };
    bool fractions = false;
    size_t words = 0;
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < values->size; i++) {
        double x = 0;
        struct span text = dictionary_span(values, i);
        if (!number_parse(text.start, text.size, '.', &x) &&
            !number_parse(text.start, text.size, ',', &x)) {
            if (10 * ++words > values->size)
                return false;
            continue;
        }
        fractions |= x != floor(x);
        low = fmin(low, x);
        high = fmax(high, x);
    }
    if (fractions)
        return values->size > FEW_FRACTIONS || (values->size > 2 && 2 * values->size > rows);
    /* Many classes are usually numbered from 0 or 1 with few gaps, as ages and counts are not. */
    bool chosen = source->request->options->label || source->table.sparse ||
                  source->request->labels_only ||
                  named_like_label(span_of(request_label(source->request)));
    bool many = values->size > FEW_WHOLES || (values->size > 3 && 2 * values->size > rows);
    return !chosen && many && (final || values->size > MOST_CLASSES) &&
           (low > 1 || high - low > 1.2 * (double)values->size);
}

percep_status labels_check(const struct source *source, const struct dictionary *values, bool final,
                           percep_error *error) {
    enum { FEW_CLASSES = 20 };
    const char *file = source->request->paths[0], *column = request_label(source->request);
    size_t rows = 0;
    for (size_t i = 0; i < values->size; i++)
        rows += dictionary_count(values, i);
    if (looks_continuous(source, values, rows, final))
        return fail(
            error, PERCEP_BAD_DATA,
            "%s: the label column '%s' looks continuous, with many different numbers such as %s, "
            "and Percep predicts classes%s",
            file, column, dictionary_name(values, 0), request_advice(source->request));
    if (values->size > MOST_CLASSES)
        return fail(error, PERCEP_BAD_DATA,
                    "%s: the label column '%s' has more than the limit of %d classes%s", file,
                    column, MOST_CLASSES, request_advice(source->request));
    if (final && values->size > FEW_CLASSES && 4 * values->size > 3 * rows)
        return fail(error, PERCEP_BAD_DATA,
                    "%s: the label column '%s' hardly repeats, with %zu values in %zu rows%s", file,
                    column, values->size, rows, request_advice(source->request));
    if (final && values->size == 1 && !source->request->options->steps) /* An exercise may. */
        return fail(error, PERCEP_BAD_DATA,
                    "%s: the label column '%s' has only one class, '%.*s'%s", file, column,
                    SPAN_SHOWN(dictionary_span(values, 0)), request_advice(source->request));
    return PERCEP_OK;
}

/* The cell of a file of labels, whose last column was read as its classes. */
static double indicator_at(const percep_data *labels, size_t row, size_t column) {
    const struct block *block = &labels->block;
    if (column < block->columns)
        return value_get(PART(block, PART_VALUES, void), block->type,
                         row * block->columns + column);
    const struct span name =
        dictionary_span(&labels->schema.classes, PART(block, PART_LABELS, uint32_t)[row]);
    double value = NAN;
    return number_parse(name.start, name.size, '.', &value) ? value : NAN;
}

percep_status labels_from_indicators(percep_data *labels, const char *path, percep_error *error) {
    const percep_schema *schema = &labels->schema;
    const size_t width = labels->block.columns + 1;
    if (width < 2 || schema_role(schema, schema->names.size - 1) != ROLE_LABEL)
        return PERCEP_OK;
    size_t other = NONE;
    for (size_t row = 0; row < labels->rows; row++) {
        double sum = 0;
        for (size_t j = 0; j < width; j++) {
            const double value = indicator_at(labels, row, j);
            if (value != 0 && value != 1)
                return PERCEP_OK;
            sum += value;
        }
        other = sum != 1 ? MIN(other, row) : other;
    }
    if (other != NONE)
        return fail(error, PERCEP_BAD_DATA,
                    "%s has %zu columns of 0 and 1, and row %zu has not exactly one 1; Percep "
                    "takes one label a row, so choose a column with --label",
                    path, width, other + 1);
    struct dictionary classes = {0};
    bool enough = true;
    for (size_t row = 0; enough && row < labels->rows; row++) {
        size_t j = 0;
        while (indicator_at(labels, row, j) == 0)
            j++;
        const char *name = j + 1 < width ? schema_input_name(schema, ROLE_NUMBER, j)
                                         : schema_input_name(schema, ROLE_LABEL, 0);
        const size_t code = dictionary_add(
            &classes, span_of(schema->named ? name : number_format((double)j).text), 1);
        PART(&labels->block, PART_LABELS, int32_t)[row] = (int32_t)code;
        enough = code != NONE;
    }
    dictionary_free(&labels->schema.classes);
    labels->schema.classes = classes;
    return need_memory(enough, error);
}

percep_status labels_attach(const struct request *request, const percep_data *labels, size_t first,
                            struct chunk *chunk, percep_error *error) {
    struct dictionary *values = &chunk->values[label_values(request->schema)];
    if (first + chunk->block.rows > labels->rows)
        return fail(error, PERCEP_BAD_DATA,
                    "%s has %zu labels, and the data has more rows than that; check whether each "
                    "has a header",
                    request->options->labels, labels->rows);
    for (size_t row = 0; row < chunk->block.rows; row++) {
        size_t label = PART(&labels->block, PART_LABELS, uint32_t)[first + row];
        size_t code = dictionary_add(values, dictionary_span(&labels->schema.classes, label),
                                     block_weight(&chunk->block, row) != 0);
        TRY(need_memory(code != NONE, error));
        BUFFER_PUSH(&chunk->block.parts[PART_LABELS], int32_t, (int32_t)code);
    }
    return need_memory(!block_failed(&chunk->block), error);
}
