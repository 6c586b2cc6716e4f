#include "data/select.h"

#include "base/number.h"
#include "base/suggest.h"
#include "base/unicode.h"
#include "data/schema.h"

static struct span fold(struct buffer *key, struct span name) {
    key->size = 0;
    unicode_normalise(key, name, true);
    return span_of(buffer_string(key));
}

size_t name_index_find(struct name_index *index, struct span name) {
    size_t found = dictionary_find(index->names, name);
    if (found != NONE || !name.size || unicode_valid_size(name) != name.size)
        return found;
    /* A folded name's count is its column from 1, or more than any column if two share it. */
    const size_t columns = index->names->size;
    for (size_t i = index->folded.size ? columns : 0; i < columns; i++) {
        size_t known = index->folded.size;
        struct span key = fold(&index->key, dictionary_span(index->names, i));
        size_t number = dictionary_add(&index->folded, key, i + 1);
        index->key.failed |= number == NONE;
        if (number < known)
            dictionary_entry(&index->folded, number)->count = columns + 1;
    }
    found = dictionary_find(&index->folded, fold(&index->key, name));
    if (found == NONE || index->key.failed || dictionary_count(&index->folded, found) > columns)
        return NONE;
    return dictionary_count(&index->folded, found) - 1;
}

percep_status name_index_close(struct name_index *index, percep_error *error) {
    bool failed = index->key.failed;
    dictionary_free(&index->folded);
    buffer_free(&index->key);
    return need_memory(!failed, error);
}

size_t column_named(const struct dictionary *names, struct span name) {
    size_t found = dictionary_find(names, name), matches = 0;
    if (found != NONE)
        return found;
    for (size_t i = 0; i < names->size; i++) {
        struct span other = dictionary_span(names, i);
        size_t same = 0;
        while (other.size == name.size && same < name.size &&
               to_lower(other.start[same]) == to_lower(name.start[same]))
            same++;
        if (same && same == name.size) {
            found = i;
            matches++;
        }
    }
    return matches == 1 ? found : NONE;
}

static size_t find(struct name_index *index, struct span text) {
    size_t column = name_index_find(index, text);
    double number = 0;
    if (column == NONE && number_parse(text.start, text.size, '.', &number) && number >= 1 &&
        number <= (double)index->names->size && number == (double)(size_t)number)
        column = (size_t)number - 1;
    return column;
}

percep_status select_column(const struct dictionary *names, const char *option, struct span text,
                            size_t *column, percep_error *error) {
    struct name_index index = {.names = names};
    *column = find(&index, span_trim(text));
    TRY(name_index_close(&index, error));
    if (*column != NONE)
        return PERCEP_OK;
    struct suggestion nearest = {.typed = text};
    for (size_t i = 0; i < names->size && text.size && !is_digit(text.start[0]); i++)
        suggestion_consider(&nearest, dictionary_name(names, i));
    if (nearest.best)
        return fail(error, PERCEP_BAD_USAGE, "--%s: there is no column '%.*s'; did you mean '%s'?",
                    option, SPAN_SHOWN(text), nearest.best);
    return fail(
        error, PERCEP_BAD_USAGE,
        "--%s: there is no column '%.*s'; give a name from the header, or a number from 1 to %zu",
        option, SPAN_SHOWN(text), names->size);
}

/* Names may hold dashes, so each dash is tried. */
static bool find_range(struct name_index *index, struct span item, size_t *first, size_t *last) {
    for (size_t dash = 1; dash < item.size; dash++) {
        if (item.start[dash] != '-')
            continue;
        *first = find(index, (struct span){item.start, dash});
        *last = dash + 1 == item.size ? index->names->size - 1
                                      : find(index, span_after(item, dash + 1));
        if (*last != NONE && *first <= *last)
            return true;
    }
    return false;
}

percep_status select_columns(const struct dictionary *names, const char *option, const char *list,
                             struct buffer *columns, percep_error *error) {
    struct span rest = span_of(list ? list : "");
    bool one_name = dictionary_find(names, rest) != NONE;
    struct name_index index = {.names = names};
    percep_status status = PERCEP_OK;
    while (status == PERCEP_OK && rest.size) {
        struct span item = span_trim(span_take(&rest, one_name ? '\0' : ','));
        size_t first = find(&index, item), last = first;
        if (first == NONE && !find_range(&index, item, &first, &last))
            status = select_column(names, option, item, &first, error);
        else
            for (; first <= last; first++)
                BUFFER_PUSH(columns, size_t, first);
    }
    TRY(name_index_close(&index, error));
    TRY(status);
    return need_memory(!columns->failed, error);
}

struct role_option {
    const char *name, *value;
    enum role role;
};

static percep_status give_role(const struct dictionary *names, struct role_option option,
                               struct buffer *chosen, uint8_t *roles, percep_error *error) {
    chosen->size = 0;
    TRY(select_columns(names, option.name, option.value, chosen, error));
    size_t count = chosen->size / sizeof(size_t);
    if (option.role > ROLE_LABEL && count > 1)
        return fail(error, PERCEP_BAD_USAGE, "--%s takes one column", option.name);
    for (size_t i = 0; i < count; i++) {
        size_t column = ((size_t *)chosen->bytes)[i];
        /* To ignore the group as a feature is what happens anyway. */
        if (roles[column] == ROLE_GROUP && option.role == ROLE_UNUSED)
            continue;
        if (roles[column] != NO_ROLE && roles[column] != option.role)
            return fail(error, PERCEP_BAD_USAGE,
                        "--%s names column '%s', which another option makes the %s", option.name,
                        dictionary_name(names, column), role_names[roles[column]]);
        roles[column] = (uint8_t)option.role;
    }
    return PERCEP_OK;
}

percep_status select_roles(const struct dictionary *names, const percep_options *options,
                           uint8_t *roles, percep_error *error) {
    const struct role_option given[] = {
        {"label", options->label, ROLE_LABEL},
        {"weight", options->weight, ROLE_WEIGHT},
        {"group", options->group, ROLE_GROUP},
        {"text", options->text, ROLE_TEXT},
        {"numeric", options->numeric, ROLE_NUMBER},
        {"categorical", options->categorical, ROLE_CATEGORY},
        {"ignore", options->ignore, ROLE_UNUSED},
        {"time", options->time, ROLE_UNUSED},
    };
    memset(roles, NO_ROLE, names->size);
    struct buffer chosen = {};
    percep_status status = PERCEP_OK;
    for (size_t i = 0; status == PERCEP_OK && i < COUNT_OF(given); i++)
        status = give_role(names, given[i], &chosen, roles, error);
    buffer_free(&chosen);
    return status;
}
