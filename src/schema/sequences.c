#include "schema/sequences.h"

#include "data/read_summary.h"
#include "data/select.h"
#include "io/kinds.h"

static percep_status make_schema(struct source *source, uint8_t *roles, percep_data *data,
                                 percep_error *error) {
    const struct table *table = &source->table;
    struct read_summary *summary = data->read_summary;
    TRY(select_roles(&table->names, source->request->options, roles, error));
    const bool given = memchr(roles, ROLE_LABEL, table->names.size);
    if (!given && table->label && roles[table->label - 1] == NO_ROLE)
        roles[table->label - 1] = ROLE_LABEL;
    size_t labels = 0;
    for (size_t j = 0; j < table->names.size; j++) {
        /* Columns after the tags are later layers of annotation, which new text will not have. */
        const bool input =
            table->declared.bytes[j] == KIND_TEXT && (!labels || !data->schema.texts);
        const enum role role = roles[j] != NO_ROLE ? roles[j] : input ? ROLE_TEXT : ROLE_UNUSED;
        source->binding.columns[j] =
            (struct destination){.role = role, .place = data->schema.texts};
        TRY(need_memory(schema_add_column(&data->schema, dictionary_span(&table->names, j), role),
                        error));
        if (role == ROLE_LABEL && !labels++)
            buffer_text(&summary->label, dictionary_name(&table->names, j));
    }
    if (labels != 1 || !data->schema.texts)
        return fail(error, PERCEP_BAD_DATA,
                    "%s needs a column of tokens and one column of tags, which --label names",
                    table->name);
    data->schema.named = table->named;
    data->schema.target = TARGET_SEQUENCE;
    summary->inferred = true;
    summary->label_choice = given || table->named ? "given" : "last";
    summary->texts = data->schema.texts;
    return need_memory(!summary->label.failed, error);
}

static percep_status match_schema(struct source *source, percep_error *error) {
    const struct request *request = source->request;
    const percep_schema *schema = request->schema;
    const struct table *table = &source->table;
    struct destination *columns = source->binding.columns;
    const size_t width = table->names.size, known = schema_width(schema);
    const bool same_form = schema->named == table->named;
    if (schema_takes_token_features(schema))
        return fail(error, PERCEP_BAD_DATA,
                    "the model learned from a program's own features of each token, which a file "
                    "does not have");
    if (same_form && (width == known || (width + 1 == known && !request->needs_labels))) {
        for (size_t i = 0, j = 0, texts = 0; i < known; i++) {
            const enum role role = schema_role_at(schema, i);
            if (role != ROLE_LABEL || width == known)
                columns[j++] = (struct destination){.role = role, .place = texts};
            texts += role == ROLE_TEXT;
        }
    } else if (schema->texts == 1) {
        if (table->label)
            columns[table->label - 1].role = ROLE_LABEL;
        columns[table->declared.bytes[0] != KIND_TEXT].role = ROLE_TEXT;
    } else {
        return fail(error, PERCEP_BAD_DATA,
                    "%s has %zu column%s, and the model needs the %zu that it learned from",
                    table->name, width, plural(width), known - !request->needs_labels);
    }
    size_t label = NONE;
    if (!request->options->label)
        return PERCEP_OK;
    TRY(select_column(&table->names, "label", span_of(request->options->label), &label, error));
    if (columns[label].role == ROLE_TEXT)
        return fail(error, PERCEP_BAD_USAGE,
                    "--label names column '%s', which is an input of the model",
                    dictionary_name(&table->names, label));
    for (size_t j = 0; j < width; j++)
        columns[j].role = j == label                      ? ROLE_LABEL
                          : columns[j].role == ROLE_LABEL ? ROLE_UNUSED
                                                          : columns[j].role;
    return PERCEP_OK;
}

percep_status bind_sequences(struct source *source, percep_data *data, percep_error *error) {
    const struct request *request = source->request;
    const struct table *table = &source->table;
    struct binding *binding = &source->binding;
    const bool known = request_has_schema(request);
    if (known && request->schema->target != table->target)
        return fail(error, PERCEP_BAD_DATA, "%s holds %s, unlike %s", table->name,
                    table->target == TARGET_SEQUENCE ? "sequences of tokens"
                                                     : "no sequences of tokens",
                    request->model ? "what the model learned from" : "the first file");
    TRY(options_refuse(
        request->options,
        "categorical|numeric|weight|group|copy|time|by|labels|missing|multilabel|window|channels",
        "sequences of tokens", error));
    TRY(need_memory(NEW(binding->columns, table->names.size + 1), error));
    if (known) {
        TRY(match_schema(source, error));
    } else {
        uint8_t *roles = allocate(table->names.size, 1);
        const percep_status status =
            roles ? make_schema(source, roles, data, error) : fail_memory(error);
        free(roles);
        TRY(status);
    }
    for (size_t j = 0; j < table->names.size; j++)
        binding->labelled |= request->needs_labels && binding->columns[j].role == ROLE_LABEL;
    if (request->needs_labels && !binding->labelled)
        return fail(error, PERCEP_BAD_DATA, "%s has no column of tags", table->name);
    binding->grouped = binding->labelled && table->documents;
    binding->copies = request->options->to == EXPORT_CONLL;
    return need_memory(
        !binding->copies || dictionary_add(&data->copied, span_of("lines"), 0) != NONE, error);
}
