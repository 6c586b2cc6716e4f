#include "schema/labels.h"

#include "base/number.h"
#include "data/targets.h"
#include "io/label_list.h"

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

/* A value that lists labels, or NONE. Most such must be made of labels that also occur apart. */
static size_t find_list(const struct dictionary *values, char point) {
    struct dictionary parts = {};
    size_t lists = 0, recurring = 0, found = NONE;
    for (size_t i = 0; i < values->size; i++)
        for (struct span rest = label_list_open(dictionary_span(values, i)), label;
             label_list_take(&rest, &label);)
            (void)dictionary_add(&parts, label, 1);
    for (size_t i = 0; i < values->size; i++) {
        size_t count = 0, shared = 0, alone = 0;
        const struct span value = dictionary_span(values, i);
        for (struct span rest = label_list_open(value), label; label_list_take(&rest, &label);
             count++) {
            const size_t part = dictionary_find(&parts, label);
            shared += part != NONE && dictionary_count(&parts, part) > 1;
            alone += dictionary_find(values, label) != NONE;
        }
        /* Decimal commas and names such as "Smith, J" share parts too. */
        const bool doubtful =
            count == 2 && *value.start != '[' && memchr(value.start, ',', value.size);
        double number = 0;
        if (number_parse(value.start, value.size, ',', &number) &&
            (point == ',' || number == floor(number)))
            continue;
        lists += count > 1;
        if (count > 1 && (doubtful ? alone : shared) == count && !recurring++)
            found = i;
    }
    dictionary_free(&parts);
    return 2 * recurring >= lists ? found : NONE;
}

percep_status labels_check(const struct source *source, const struct dictionary *values, bool final,
                           percep_error *error) {
    enum { FEW_CLASSES = 20 };
    const char *file = source->request->paths[0], *column = request_label(source->request);
    size_t rows = 0;
    for (size_t i = 0; i < values->size; i++)
        rows += dictionary_count(values, i);
    const percep_options *options = source->request->options;
    const enum target target = options->multilabel ? TARGET_SET : source->request->schema->target;
    const size_t list =
        target == TARGET_CLASS && options->spelling != SPELLING_EXACT && !source->table.exact
            ? find_list(values, source->table.point)
            : NONE;
    if (list != NONE)
        return fail(error, PERCEP_BAD_DATA,
                    "%s: the label column '%s' holds lists, such as '%.*s'; use --multilabel or, "
                    "to make each list one class, --spelling exact",
                    file, column, SPAN_SHOWN(dictionary_span(values, list)));
    if (target == TARGET_CLASS && looks_continuous(source, values, rows, final))
        return fail(
            error, PERCEP_BAD_DATA,
            "%s: the label column '%s' looks continuous, with many different numbers such as %s, "
            "and Percep predicts classes%s",
            file, column, dictionary_name(values, 0), request_advice(source->request));
    if (values->size > MOST_CLASSES && (final || target == source->request->schema->target))
        return fail(error, PERCEP_BAD_DATA,
                    "%s: the label column '%s' has more than the limit of %d classes%s", file,
                    column, MOST_CLASSES, request_advice(source->request));
    if (final && target != TARGET_SEQUENCE && values->size > FEW_CLASSES &&
        4 * values->size > 3 * rows)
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

percep_status labels_from_indicators(percep_data *labels, percep_error *error) {
    const percep_schema *schema = &labels->schema;
    struct block *block = &labels->block;
    const size_t width = block->columns + 1;
    if (width < 2 || schema_role(schema, schema->names.size - 1) != ROLE_LABEL ||
        schema->target != TARGET_CLASS)
        return PERCEP_OK;
    bool one_each = true;
    for (size_t row = 0; row < labels->rows; row++) {
        double sum = 0;
        for (size_t j = 0; j < width; j++) {
            const double value = indicator_at(labels, row, j);
            if (value != 0 && value != 1)
                return PERCEP_OK;
            sum += value;
        }
        one_each &= sum == 1;
    }
    struct dictionary classes = {};
    bool enough = true;
    for (size_t row = 0; enough && row < labels->rows; row++) {
        for (size_t j = 0; enough && j < width; j++) {
            if (indicator_at(labels, row, j) == 0)
                continue;
            const char *name = j + 1 < width ? schema_input_name(schema, ROLE_NUMBER, j)
                                             : schema_input_name(schema, ROLE_LABEL, 0);
            const size_t code = dictionary_add(
                &classes, span_of(schema->named ? name : number_format((double)j).text), 1);
            BUFFER_PUSH(&block->parts[PART_TARGETS], int32_t, (int32_t)code);
            enough = code != NONE;
        }
        block_end_ragged(block, PART_TARGET_STARTS,
                         block->parts[PART_TARGETS].size / sizeof(int32_t));
    }
    dictionary_free(&labels->schema.classes);
    labels->schema.classes = classes;
    labels->schema.target = one_each ? TARGET_CLASS : TARGET_SET;
    return need_memory(enough && !block_failed(block), error);
}

percep_status labels_attach(const struct request *request, const percep_data *labels, size_t first,
                            struct chunk *chunk, percep_error *error) {
    struct dictionary *values = &chunk->values[label_values(request->schema)];
    if (first + chunk->block.rows > labels->rows)
        return fail(error, PERCEP_BAD_DATA,
                    "%s has %zu labels, and the data has more rows than that; check whether each "
                    "has a header",
                    request->options->labels, labels->rows);
    const enum part part = request->schema->target == TARGET_SET ? PART_TARGETS : PART_LABELS;
    for (size_t row = 0; row < chunk->block.rows; row++) {
        const struct list list =
            block_has(&labels->block, PART_TARGET_STARTS)
                ? block_targets(&labels->block, first + row)
                : (struct list){PART(&labels->block, PART_LABELS, int32_t) + first + row, 1};
        for (size_t i = 0; i < list.count; i++) {
            const size_t code =
                dictionary_add(values, dictionary_span(&labels->schema.classes, (size_t)list.of[i]),
                               block_weight(&chunk->block, row) != 0);
            TRY(need_memory(code != NONE, error));
            BUFFER_PUSH(&chunk->block.parts[part], int32_t, (int32_t)code);
        }
        if (part == PART_TARGETS)
            block_end_ragged(&chunk->block, PART_TARGET_STARTS,
                             chunk->block.parts[part].size / sizeof(int32_t));
    }
    return need_memory(!block_failed(&chunk->block), error);
}
