/* Labels: taking them, and refusing a column that cannot be the classes. */
#include "base/number.h"
#include "read/reader.h"

#include <math.h>

static const char *label_column(const struct reader *reader) {
    const char *name = schema_input_name(&reader->data->schema, ROLE_LABEL, 0);
    return name ? name : "label";
}

/* The end of a message about the label column. */
static const char *advice(const struct reader *reader) {
    return reader->likely_labels.size && !reader->likely_labels.failed ? reader->likely_labels.bytes
                                                                       : "";
}

percep_status chunk_add_label(const struct reader *reader, struct chunk *chunk, struct span label,
                              const char *at, percep_error *error) {
    struct dictionary *labels = &chunk->values[label_values(reader)];
    size_t known = labels->size, code = dictionary_add(labels, label, 0);
    TRY(need_memory(code != NONE, error));
    bool exact = reader->spellings[label_values(reader)].mode == SPELLING_EXACT;
    if (code == known && is_missing_mark(label) && (!exact || label.size <= 1))
        return fail_at(reader, chunk, at, error,
                       "the label column '%s' is %s%.*s%s; fill in or remove the row%s",
                       label_column(reader), label.size ? "missing ('" : "empty", SPAN_SHOWN(label),
                       label.size ? "')" : "", advice(reader));
    BUFFER_PUSH(&chunk->block.parts[PART_LABELS], int32_t, (int32_t)code);
    return need_memory(!chunk->block.parts[PART_LABELS].failed, error);
}

static bool looks_continuous(const struct reader *reader, const struct dictionary *values,
                             size_t rows, bool final) {
    enum { FEW_FRACTIONS = 10, FEW_WHOLES = 30 };
    bool fractions = false;
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < values->size; i++) {
        double x = 0;
        struct span text = dictionary_span(values, i);
        if (!number_parse(text.start, text.size, '.', &x) &&
            !number_parse(text.start, text.size, ',', &x))
            return false;
        fractions |= x != floor(x);
        low = fmin(low, x);
        high = fmax(high, x);
    }
    if (fractions)
        return values->size > FEW_FRACTIONS || (values->size > 2 && 2 * values->size > rows);
    /* Many classes are usually numbered from 0 or 1 with few gaps, as ages and counts are not. */
    bool chosen = reader->options.label || reader->layout.sparse || reader->labels_only ||
                  named_like_label(span_of(label_column(reader)));
    bool many = values->size > FEW_WHOLES || (values->size > 3 && 2 * values->size > rows);
    return !chosen && many && (final || values->size > MOST_CLASSES) &&
           (low > 1 || high - low > 1.2 * (double)values->size);
}

percep_status check_labels(const struct reader *reader, const struct dictionary *values, bool final,
                           percep_error *error) {
    enum { FEW_CLASSES = 20 };
    const char *file = reader->paths[0], *column = label_column(reader);
    size_t rows = 0;
    for (size_t i = 0; i < values->size; i++)
        rows += dictionary_count(values, i);
    if (looks_continuous(reader, values, rows, final))
        return fail(
            error, PERCEP_BAD_DATA,
            "%s: the label column '%s' looks continuous, with many different numbers such as %s, "
            "and Percep predicts classes%s",
            file, column, dictionary_name(values, 0), advice(reader));
    if (values->size > MOST_CLASSES)
        return fail(error, PERCEP_BAD_DATA,
                    "%s: the label column '%s' has more than the limit of %d classes%s", file,
                    column, MOST_CLASSES, advice(reader));
    if (final && values->size > FEW_CLASSES && 4 * values->size > 3 * rows)
        return fail(error, PERCEP_BAD_DATA,
                    "%s: the label column '%s' hardly repeats, with %zu values in %zu rows%s", file,
                    column, values->size, rows, advice(reader));
    if (final && values->size == 1)
        return fail(error, PERCEP_BAD_DATA,
                    "%s: the label column '%s' has only one class, '%.*s'%s", file, column,
                    SPAN_SHOWN(dictionary_span(values, 0)), advice(reader));
    return PERCEP_OK;
}

percep_status attach_outside_labels(struct reader *reader, struct chunk *chunk,
                                    percep_error *error) {
    const percep_data *labels = reader->outside_labels;
    struct dictionary *values = &chunk->values[label_values(reader)];
    if (reader->data->rows + chunk->block.rows > labels->rows)
        return fail(error, PERCEP_BAD_DATA,
                    "%s has %zu labels, and the data has more rows than that; check whether each "
                    "has a header",
                    reader->options.labels, labels->rows);
    for (size_t row = 0; row < chunk->block.rows; row++) {
        size_t label = PART(&labels->block, PART_LABELS, uint32_t)[reader->data->rows + row];
        size_t code = dictionary_add(values, dictionary_span(&labels->schema.classes, label),
                                     block_weight(&chunk->block, row) != 0);
        TRY(need_memory(code != NONE, error));
        BUFFER_PUSH(&chunk->block.parts[PART_LABELS], int32_t, (int32_t)code);
    }
    return need_memory(!block_failed(&chunk->block), error);
}
