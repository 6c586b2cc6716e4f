#include "data/schema.h"

#include "base/number.h"

const char *const role_names[ROLE_COUNT] = {"unused", "number", "category", "text",
                                            "label",  "weight", "group"};

const char *const target_names[TARGET_COUNT] = {"class", "set", "sequence"};

bool schema_add_column(percep_schema *schema, struct span name, enum role role) {
    BUFFER_PUSH(&schema->roles, char, (char)role);
    if (schema->roles.failed || dictionary_add(&schema->names, name, 0) == NONE)
        return false;
    schema->numbers += role == ROLE_NUMBER;
    schema->categories += role == ROLE_CATEGORY;
    schema->texts += role == ROLE_TEXT;
    return true;
}

bool schema_finish(percep_schema *schema) {
    return !schema->categories || NEW(schema->levels, schema->categories);
}

bool schema_set_missing(percep_schema *schema, const char *list) {
    return !list || (schema->missing = duplicate(list, strlen(list) + 1, 1));
}

bool schema_copy_columns(percep_schema *copy, const percep_schema *schema) {
    *copy = (percep_schema){.named = schema->named,
                            .indexed = schema->indexed,
                            .exact = schema->exact,
                            .target = schema->target,
                            .window = schema->window,
                            .step = schema->step};
    for (size_t i = 0; i < schema->names.size; i++)
        if (!schema_add_column(copy, dictionary_span(&schema->names, i), schema_role(schema, i)))
            return false;
    copy->numbers = schema->numbers;
    if (schema->sentinels.size)
        buffer_add(&copy->sentinels, schema->sentinels.bytes, schema->sentinels.size);
    return !copy->sentinels.failed && schema_set_missing(copy, schema->missing) &&
           schema_finish(copy);
}

bool schema_copy_levels(percep_schema *copy, const percep_schema *schema) {
    for (size_t i = 0; i < schema->categories; i++)
        if (!dictionary_add_all(&copy->levels[i], &schema->levels[i]))
            return false;
    return true;
}

size_t schema_next(const percep_schema *schema, enum role role, size_t from) {
    for (size_t column = from; column < schema->names.size; column++)
        if (schema_role(schema, column) == role)
            return column;
    return NONE;
}

const char *schema_input_name(const percep_schema *schema, enum role role, size_t index) {
    size_t column = schema_next(schema, role, 0);
    for (; index && column != NONE; index--)
        column = schema_next(schema, role, column + 1);
    return column == NONE ? nullptr : dictionary_name(&schema->names, column);
}

static bool alike(struct span a, struct span b) {
    double x = 0, y = 0;
    if (number_parse(a.start, a.size, '.', &x) && number_parse(b.start, b.size, '.', &y))
        return x == y;
    size_t same = 0;
    while (a.size == b.size && same < a.size && to_lower(a.start[same]) == to_lower(b.start[same]))
        same++;
    return same && same == a.size;
}

size_t schema_find_class(const percep_schema *schema, struct span name) {
    size_t found = dictionary_find(&schema->classes, name);
    for (size_t i = 0; found == NONE && i < schema->classes.size; i++)
        if (alike(name, dictionary_span(&schema->classes, i)))
            found = i;
    return found;
}

void schema_free(percep_schema *schema) {
    for (size_t i = 0; schema->levels && i < schema->categories; i++)
        dictionary_free(&schema->levels[i]);
    free(schema->levels);
    dictionary_free(&schema->names);
    dictionary_free(&schema->classes);
    buffer_free(&schema->roles);
    buffer_free(&schema->sentinels);
    free(schema->missing);
    *schema = (percep_schema){};
}

size_t schema_width(const percep_schema *schema) {
    bool labelled = schema_next(schema, ROLE_LABEL, 0) != NONE;
    return (schema->names.size ? schema->names.size : schema->numbers) + !labelled;
}

enum role schema_role_at(const percep_schema *schema, size_t column) {
    if (column < schema->names.size)
        return schema_role(schema, column);
    return !schema->names.size && column < schema->numbers ? ROLE_NUMBER : ROLE_LABEL;
}

bool schema_width_fits(const percep_schema *schema, size_t count) {
    size_t width = schema_width(schema);
    return count == width || count + 1 == width || count == schema_inputs(schema);
}
