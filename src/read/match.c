/* Finding known columns in a file: those of a model, or of the data set's first file. */
#include "base/suggest.h"
#include "data/select.h"
#include "read/table.h"

static size_t count_inputs(const percep_schema *schema) {
    return schema->numbers + schema->categories + schema->texts;
}

/* A model from a bare matrix is as if from its numbers and then a label. */
static size_t schema_width(const percep_schema *schema) {
    bool labelled = schema_next(schema, ROLE_LABEL, 0) != NONE;
    return (schema->names.size ? schema->names.size : schema->numbers) + !labelled;
}

static enum role role_at(const percep_schema *schema, size_t column) {
    if (column < schema->names.size)
        return schema_role(schema, column);
    return !schema->names.size && column < schema->numbers ? ROLE_NUMBER : ROLE_LABEL;
}

bool columns_count_fits(const struct reader *reader, size_t count) {
    const percep_schema *schema = &reader->data->schema;
    size_t width = schema_width(schema);
    return count == width || count + 1 == width || count == count_inputs(schema);
}

bool columns_counts_conflict(const struct reader *reader, size_t fewer, size_t more) {
    const percep_schema *schema = &reader->data->schema;
    bool only_label_differs =
        more == schema_width(schema) && fewer + 1 == more && role_at(schema, fewer) == ROLE_LABEL;
    return columns_count_fits(reader, fewer) && columns_count_fits(reader, more) &&
           !only_label_differs;
}

/* A model's weights are for training only, and its groups matter only to intervals. */
static bool is_wanted(const struct reader *reader, enum role role) {
    if (role == ROLE_LABEL)
        return reader->needs_labels && !reader->outside_labels &&
               !(reader->model && reader->options.label);
    if (role == ROLE_WEIGHT)
        return !reader->model || (reader->options.task == PERCEP_TRAIN && !reader->options.weight);
    if (role == ROLE_GROUP)
        return !reader->model || (reader->needs_labels && !reader->options.group);
    return role_is_input(role);
}

static percep_status match_by_position(struct reader *reader, size_t label, percep_error *error) {
    const percep_schema *schema = &reader->data->schema;
    struct layout *layout = &reader->layout;
    size_t width = schema_width(schema), count = layout->names.size, places[ROLE_COUNT] = {0};
    if (layout->dialect.form && schema->texts == 1 && count_inputs(schema) == 1) {
        layout->columns[0].role = is_wanted(reader, ROLE_LABEL) ? ROLE_LABEL : ROLE_UNUSED;
        layout->columns[count - 1].role = ROLE_TEXT;
        return PERCEP_OK;
    }
    count -= label != NONE;
    if (!columns_count_fits(reader, count) || (label != NONE && count == width))
        return fail(error, PERCEP_BAD_DATA,
                    "%s has %zu columns%s, but the model needs %zu, or %zu without the label",
                    reader->input.name, layout->names.size, layout->named ? "" : " and no header",
                    width, width - 1);
    for (size_t i = 0, column = 0; i < width; i++) {
        enum role role = role_at(schema, i);
        if (!role_is_input(role) && count < width - (role != ROLE_LABEL))
            continue;
        column += column == label;
        layout->columns[column++] = (struct destination){
            .role = is_wanted(reader, role) ? role : ROLE_UNUSED, .place = places[role]++};
    }
    return PERCEP_OK;
}

static percep_status refuse_lack(const struct reader *reader, struct span name,
                                 percep_error *error) {
    const struct layout *layout = &reader->layout;
    struct suggestion nearest = {.typed = name};
    for (size_t j = 0; j < layout->names.size; j++)
        if (layout->columns[j].role == ROLE_UNUSED)
            suggestion_consider(&nearest, dictionary_name(&layout->names, j));
    return fail(error, PERCEP_BAD_DATA, "%s has no column '%.*s', which %s%s%s%s",
                reader->input.name, SPAN_SHOWN(name),
                reader->model ? "the model needs" : "the first file has",
                nearest.best ? "; is it '" : "", nearest.best ? nearest.best : "",
                nearest.best ? "'?" : "");
}

/* Two columns with the name of one input leave no way to choose. */
static percep_status refuse_repeats(const struct reader *reader, percep_error *error) {
    const struct layout *layout = &reader->layout;
    for (size_t j = 0; j < layout->names.size; j++) {
        const char *name = dictionary_name(&layout->names, j);
        if (dictionary_count(&layout->names, j) != NAME_REPEATED ||
            dictionary_find(&reader->data->schema.names, span_of(name)) != NONE)
            continue;
        struct span given = span_between(name, strrchr(name, ' '));
        size_t first = dictionary_find(&layout->names, given);
        if (first != NONE && role_is_input(layout->columns[first].role))
            return fail(error, PERCEP_BAD_DATA,
                        "%s: columns %zu and %zu are both named '%.*s'; rename one",
                        reader->input.name, first + 1, j + 1, SPAN_SHOWN(given));
    }
    return PERCEP_OK;
}

static percep_status match_by_name(struct reader *reader, percep_error *error) {
    const percep_schema *schema = &reader->data->schema;
    struct layout *layout = &reader->layout;
    struct name_index index = {.names = &layout->names};
    size_t places[ROLE_COUNT] = {0}, lacking = NONE;
    for (size_t i = 0; i < schema->names.size; i++) {
        enum role role = schema_role(schema, i);
        if (!is_wanted(reader, role))
            continue;
        size_t column = name_index_find(&index, dictionary_span(&schema->names, i));
        if (column != NONE && layout->columns[column].role == ROLE_UNUSED)
            layout->columns[column] = (struct destination){.role = role, .place = places[role]++};
        else if (role_is_input(role) || !reader->model)
            lacking = MIN(lacking, i);
    }
    TRY(name_index_close(&index, error));
    if (lacking != NONE)
        return refuse_lack(reader, dictionary_span(&schema->names, lacking), error);
    return refuse_repeats(reader, error);
}

static percep_status take_option(struct reader *reader, const char *text, enum role role,
                                 percep_error *error) {
    size_t column = 0;
    if (!text || !reader->model)
        return PERCEP_OK;
    TRY(select_column(&reader->layout.names, role_names[role], span_of(text), &column, error));
    struct destination *destination = &reader->layout.columns[column];
    if (role_is_input(destination->role))
        return fail(error, PERCEP_BAD_USAGE,
                    "--%s names column '%s', which is an input of the model", role_names[role],
                    dictionary_name(&reader->layout.names, column));
    destination->role = role == ROLE_LABEL && !reader->needs_labels ? ROLE_UNUSED : role;
    return PERCEP_OK;
}

/* A model made from a caller's columns knows no label column. */
static void guess_label(struct layout *layout) {
    size_t label = NONE;
    for (size_t j = 0; j < layout->names.size; j++)
        if (layout->columns[j].role == ROLE_UNUSED &&
            (label == NONE || !named_like_label(dictionary_span(&layout->names, label))))
            label = j;
    if (label != NONE)
        layout->columns[label].role = ROLE_LABEL;
}

percep_status columns_match(struct reader *reader, percep_error *error) {
    const percep_options *options = &reader->options;
    const percep_schema *schema = &reader->data->schema;
    struct layout *layout = &reader->layout;
    if (schema->indexed)
        return fail(error, PERCEP_BAD_DATA, "%s is a table, but %s in svmlight format",
                    reader->input.name,
                    reader->model ? "the model learned from a file" : "the first file is");
    if (reader->model &&
        (options->ignore || options->categorical || options->numeric || options->text))
        return fail(error, PERCEP_BAD_USAGE,
                    "the model remembers its columns, so they cannot be chosen again");
    size_t label = NONE;
    if (options->label && reader->model)
        TRY(select_column(&layout->names, "label", span_of(options->label), &label, error));
    bool by_name = schema->named && layout->named;
    TRY(by_name ? match_by_name(reader, error) : match_by_position(reader, label, error));
    TRY(take_option(reader, options->label, ROLE_LABEL, error));
    TRY(take_option(reader, options->weight, ROLE_WEIGHT, error));
    TRY(take_option(reader, options->group, ROLE_GROUP, error));
    if (by_name && is_wanted(reader, ROLE_LABEL) && schema_next(schema, ROLE_LABEL, 0) == NONE)
        guess_label(layout);
    return PERCEP_OK;
}

static percep_status choose_copies(struct reader *reader, percep_error *error) {
    struct layout *layout = &reader->layout;
    struct buffer chosen = {0};
    percep_status status =
        select_columns(&layout->names, "copy", reader->options.copy, &chosen, error);
    for (size_t j = 0; j < layout->names.size; j++)
        layout->columns[j].copy = NONE;
    for (size_t i = 0; status == PERCEP_OK && i < chosen.size / sizeof(size_t); i++) {
        size_t column = ((size_t *)chosen.bytes)[i], known = reader->data->copied.size;
        layout->columns[column].copy =
            dictionary_add(&reader->data->copied, dictionary_span(&layout->names, column), 0);
        status = need_memory(layout->columns[column].copy != NONE, error);
        if (reader->file && reader->data->copied.size > known)
            status = fail(error, PERCEP_BAD_DATA,
                          "--copy: %s has other columns than the first file", reader->input.name);
    }
    buffer_free(&chosen);
    return status;
}

percep_status columns_settle(struct reader *reader, const struct sample *sample,
                             percep_error *error) {
    struct layout *layout = &reader->layout;
    const size_t width = layout->names.size;
    TRY(need_memory(NEW(layout->columns, width + 1) && !layout->declared.failed, error));
    TRY(reader_has_schema(reader) ? columns_match(reader, error)
                                  : columns_assign(reader, sample, error));
    if (reader->model)
        groups_guess(reader, sample);
    TRY(choose_copies(reader, error));
    for (size_t j = width; j--;) {
        struct destination *column = &layout->columns[j], *next = column + 1;
        bool plain = column->role == ROLE_NUMBER && column->copy == NONE && !layout->sparse &&
                     layout->dialect.point != layout->dialect.separator;
        column->run = plain ? 1 + (next->place == column->place + 1 ? next->run : 0) : 0;
        layout->labelled |= column->role == ROLE_LABEL;
        layout->grouped |= column->role == ROLE_GROUP;
        layout->weighted |= column->role == ROLE_WEIGHT;
        if (column->role == ROLE_GROUP && !reader->file && !reader->group_name.size)
            buffer_text(&reader->group_name, dictionary_name(&layout->names, j));
    }
    if (reader->needs_labels && !layout->labelled && !reader->outside_labels) {
        const char *label = schema_input_name(&reader->data->schema, ROLE_LABEL, 0);
        return fail(error, PERCEP_BAD_DATA,
                    "%s has no label column '%s'; name one with --label, or a file with --labels",
                    reader->input.name, label ? label : "label");
    }
    if (!reader->file) {
        reader->grouped = layout->grouped;
        reader->weighted = layout->weighted;
    } else if (reader->grouped != layout->grouped || reader->weighted != layout->weighted) {
        return fail(error, PERCEP_BAD_DATA,
                    "%s and the first file differ in their group or weight column",
                    reader->input.name);
    }
    return PERCEP_OK;
}
