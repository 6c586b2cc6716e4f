#include "schema/bind.h"

#include "base/suggest.h"
#include "data/select.h"

/* A model's weights are for training only, and its groups matter only to intervals. */
static bool is_wanted(const struct source *source, enum role role) {
    if (role == ROLE_LABEL)
        return source->request->needs_labels && !source->request->labels_outside &&
               !(source->request->model && source->request->options->label);
    if (role == ROLE_WEIGHT)
        return !source->request->model || (source->request->options->task == PERCEP_TRAIN &&
                                           !source->request->options->weight);
    if (role == ROLE_GROUP)
        return !source->request->model ||
               ((source->request->needs_labels || source->request->model->window) &&
                !source->request->options->group);
    return role_is_input(role);
}

static percep_status match_by_position(struct source *source, size_t label, percep_error *error) {
    const percep_schema *schema = source->request->schema;
    struct table *table = &source->table;
    size_t width = schema_width(schema), count = table->names.size, places[ROLE_COUNT] = {};
    if (table->lines && schema->texts == 1 && schema_inputs(schema) == 1) {
        source->binding.columns[0].role = is_wanted(source, ROLE_LABEL) ? ROLE_LABEL : ROLE_UNUSED;
        source->binding.columns[count - 1].role = ROLE_TEXT;
        return PERCEP_OK;
    }
    count -= label != NONE;
    if (!schema_width_fits(schema, count) || (label != NONE && count == width))
        return fail(error, PERCEP_BAD_DATA,
                    "%s has %zu columns%s, but the model needs %zu, or %zu without the label",
                    source->table.name, table->names.size, table->named ? "" : " and no header",
                    width, width - 1);
    for (size_t i = 0, column = 0; i < width; i++) {
        enum role role = schema_role_at(schema, i);
        if (!role_is_input(role) && count < width - (role != ROLE_LABEL))
            continue;
        column += column == label;
        source->binding.columns[column++] = (struct destination){
            .role = is_wanted(source, role) ? role : ROLE_UNUSED, .place = places[role]++};
    }
    return PERCEP_OK;
}

static percep_status refuse_lack(const struct source *source, struct span name,
                                 percep_error *error) {
    const struct table *table = &source->table;
    struct suggestion nearest = {.typed = name};
    for (size_t j = 0; j < table->names.size; j++)
        if (source->binding.columns[j].role == ROLE_UNUSED)
            suggestion_consider(&nearest, dictionary_name(&table->names, j));
    return fail(error, PERCEP_BAD_DATA, "%s has no column '%.*s', which %s%s%s%s",
                source->table.name, SPAN_SHOWN(name),
                source->request->model ? "the model needs" : "the first file has",
                nearest.best ? "; is it '" : "", nearest.best ? nearest.best : "",
                nearest.best ? "'?" : "");
}

/* Two columns with the name of one input leave no way to choose. */
static percep_status refuse_repeats(const struct source *source, percep_error *error) {
    const struct table *table = &source->table;
    for (size_t j = 0; j < table->names.size; j++) {
        const char *name = dictionary_name(&table->names, j);
        if (dictionary_count(&table->names, j) != NAME_REPEATED ||
            dictionary_find(&source->request->schema->names, span_of(name)) != NONE)
            continue;
        struct span given = span_between(name, strrchr(name, ' '));
        size_t first = dictionary_find(&table->names, given);
        if (first != NONE && role_is_input(source->binding.columns[first].role))
            return fail(error, PERCEP_BAD_DATA,
                        "%s: columns %zu and %zu are both named '%.*s'; rename one",
                        source->table.name, first + 1, j + 1, SPAN_SHOWN(given));
    }
    return PERCEP_OK;
}

static percep_status match_by_name(struct source *source, percep_error *error) {
    const percep_schema *schema = source->request->schema;
    struct table *table = &source->table;
    struct name_index index = {.names = &table->names};
    size_t places[ROLE_COUNT] = {}, lacking = NONE;
    for (size_t i = 0; i < schema->names.size; i++) {
        enum role role = schema_role(schema, i);
        if (!is_wanted(source, role))
            continue;
        size_t column = name_index_find(&index, dictionary_span(&schema->names, i));
        if (column != NONE && source->binding.columns[column].role == ROLE_UNUSED)
            source->binding.columns[column] =
                (struct destination){.role = role, .place = places[role]++};
        else if (role_is_input(role) || !source->request->model ||
                 (role == ROLE_LABEL && schema_input_name(schema, ROLE_LABEL, 1)))
            lacking = MIN(lacking, i);
    }
    TRY(name_index_close(&index, error));
    if (lacking != NONE)
        return refuse_lack(source, dictionary_span(&schema->names, lacking), error);
    return refuse_repeats(source, error);
}

static percep_status take_column(struct source *source, size_t column, enum role role,
                                 percep_error *error) {
    struct destination *destination = &source->binding.columns[column];
    if (role_is_input(destination->role))
        return fail(error, PERCEP_BAD_USAGE,
                    "--%s names column '%s', which is an input of the model", role_names[role],
                    dictionary_name(&source->table.names, column));
    destination->role = role == ROLE_LABEL && !source->request->needs_labels ? ROLE_UNUSED : role;
    return PERCEP_OK;
}

static percep_status take_option(struct source *source, const char *text, enum role role,
                                 percep_error *error) {
    size_t column = 0;
    if (!text || !source->request->model)
        return PERCEP_OK;
    TRY(select_column(&source->table.names, role_names[role], span_of(text), &column, error));
    return take_column(source, column, role, error);
}

static percep_status take_label_columns(struct source *source, const char *list,
                                        percep_error *error) {
    struct buffer chosen = {};
    percep_status status = select_columns(&source->table.names, "label", list, &chosen, error);
    for (size_t i = 0; status == PERCEP_OK && i < chosen.size / sizeof(size_t); i++) {
        const size_t column = ((const size_t *)chosen.bytes)[i];
        status = take_column(source, column, ROLE_LABEL, error);
        source->binding.columns[column].place = i;
    }
    buffer_free(&chosen);
    return status;
}

/* A model made from a caller's columns knows no label column. */
static void guess_label(struct source *source) {
    const struct table *table = &source->table;
    size_t label = NONE;
    for (size_t j = 0; j < table->names.size; j++)
        if (source->binding.columns[j].role == ROLE_UNUSED &&
            (label == NONE || !named_like_label(dictionary_span(&table->names, label))))
            label = j;
    if (label != NONE)
        source->binding.columns[label].role = ROLE_LABEL;
}

percep_status bind_columns(struct source *source, percep_error *error) {
    const percep_options *options = source->request->options;
    const percep_schema *schema = source->request->schema;
    struct table *table = &source->table;
    TRY(need_memory(NEW(source->binding.columns, table->names.size + 1), error));
    if (table->indexed && schema->names.size && !table->channels)
        return fail(error, PERCEP_BAD_DATA, "%s is in svmlight, vw or ts format, but %s a table",
                    table->name,
                    source->request->model ? "the model learned from" : "the first file is");
    if (table->indexed)
        return PERCEP_OK;
    if (schema->indexed)
        return fail(error, PERCEP_BAD_DATA, "%s is a table, but %s in svmlight, vw or ts format",
                    source->table.name,
                    source->request->model ? "the model learned from a file" : "the first file is");
    if (source->request->model &&
        (options->ignore || options->categorical || options->numeric || options->text))
        return fail(error, PERCEP_BAD_USAGE,
                    "the model remembers its columns, so they cannot be chosen again");
    const bool sets = source->request->model && schema->target == TARGET_SET;
    size_t label = NONE;
    if (options->label && source->request->model && !sets)
        TRY(select_column(&table->names, "label", span_of(options->label), &label, error));
    bool by_name = schema->named && table->named;
    TRY(by_name ? match_by_name(source, error) : match_by_position(source, label, error));
    TRY(sets ? take_label_columns(source, options->label, error)
             : take_option(source, options->label, ROLE_LABEL, error));
    TRY(take_option(source, options->weight, ROLE_WEIGHT, error));
    TRY(take_option(source, options->group, ROLE_GROUP, error));
    if (by_name && is_wanted(source, ROLE_LABEL) && schema_next(schema, ROLE_LABEL, 0) == NONE)
        guess_label(source);
    return PERCEP_OK;
}

/* `last`, if not null, gets the place of the option's one column among the copies, from 1. */
static percep_status choose_copies(struct source *source, const char *option, const char *list,
                                   percep_data *data, size_t *last, percep_error *error) {
    struct table *table = &source->table;
    struct buffer chosen = {};
    percep_status status = select_columns(&table->names, option, list, &chosen, error);
    if (status == PERCEP_OK && last && chosen.size > sizeof(size_t))
        status = fail(error, PERCEP_BAD_USAGE, "--%s takes one column", option);
    for (size_t i = 0; status == PERCEP_OK && i < chosen.size / sizeof(size_t); i++) {
        // NOLINTNEXTLINE(*NullDereference): supposes that `data` is null if `last` is.
        size_t column = ((size_t *)chosen.bytes)[i], known = data->copied.size;
        size_t place = dictionary_add(&data->copied, dictionary_span(&table->names, column), 0);
        source->binding.columns[column].copy = place;
        status = need_memory(place != NONE, error);
        if (last)
            *last = place + 1;
        if (source->request->file && data->copied.size > known)
            status = fail(error, PERCEP_BAD_DATA, "--%s: %s has other columns than the first file",
                          option, table->name);
    }
    buffer_free(&chosen);
    return status;
}

percep_status bind_finish(struct source *source, percep_data *data, percep_error *error) {
    struct table *table = &source->table;
    const size_t width = table->names.size;
    struct binding *binding = &source->binding;
    const percep_options *options = source->request->options;
    for (size_t j = 0; j < width; j++)
        binding->columns[j].copy = NONE;
    TRY(choose_copies(source, "copy", options->copy, data, nullptr, error));
    TRY(choose_copies(source, "time", options->time, data, &data->time_cell, error));
    TRY(choose_copies(source, "by", options->by, data, &data->subgroup_cell, error));
    binding->copies = data->copied.size;
    binding->labelled = table->indexed && is_wanted(source, ROLE_LABEL);
    for (size_t j = width; j--;) {
        struct destination *column = &source->binding.columns[j], *next = column + 1;
        bool plain = column->role == ROLE_NUMBER && column->copy == NONE && !table->sparse;
        column->run = plain ? 1 + (next->place == column->place + 1 ? next->run : 0) : 0;
        binding->indicators |= column->role == ROLE_LABEL && binding->labelled;
        binding->labelled |= column->role == ROLE_LABEL;
        binding->grouped |= column->role == ROLE_GROUP;
        binding->weighted |= column->role == ROLE_WEIGHT;
    }
    if (source->request->needs_labels && !binding->labelled && !source->request->labels_outside)
        return fail(error, PERCEP_BAD_DATA,
                    "%s has no label column '%s'; name one with --label, or a file with --labels",
                    table->name, request_label(source->request));
    return PERCEP_OK;
}

void warn_of_unmatched(const struct read_summary *summary, size_t rows,
                       const percep_listener *listener) {
    const struct dictionary *unseen = &summary->counts[COUNT_UNSEEN],
                            *missing = &summary->counts[COUNT_MISSING];
    for (size_t i = 0; i < unseen->size; i++) {
        const size_t found = dictionary_find(missing, dictionary_span(unseen, i));
        if (dictionary_count(unseen, i) > 1 &&
            dictionary_count(unseen, i) + (found == NONE ? 0 : dictionary_count(missing, found)) >=
                rows)
            warn_user(
                listener,
                "no value in column '%s' is one that the model knows; is it coded in another way?",
                dictionary_name(unseen, i));
    }
}
