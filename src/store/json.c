#include "store/json.h"

#include "base/unicode.h"

#include <math.h>

void json_put(json_t **object, const char *key, json_t *value) {
    if (json_object_set_new(*object, key, value) != 0) {
        json_decref(*object);
        *object = nullptr;
    }
}

void json_push(json_t **array, json_t *value) {
    if (json_array_append_new(*array, value) != 0) {
        json_decref(*array);
        *array = nullptr;
    }
}

json_t *json_finite(double value) {
    return isfinite(value) ? json_real(value + 0.0) : json_null();
}

json_t *json_count(size_t count) {
    return json_integer((json_int_t)count);
}

json_t *json_printable(const char *text) {
    char shown[4096];
    unicode_printable(shown, sizeof shown, text);
    return json_string(shown);
}

json_t *json_reals(const double *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_push(&array, json_finite(values[i]));
    return array;
}

json_t *json_names(const struct dictionary *names) {
    json_t *array = json_array();
    for (size_t i = 0; i < names->size; i++)
        json_push(&array, json_string(dictionary_name(names, i)));
    return array;
}

json_t *json_texts(struct names names) {
    json_t *array = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_push(&array, json_string(names.of[i]));
    return array;
}

json_t *json_columns(const percep_schema *schema) {
    json_t *columns = json_array();
    const struct sentinel *sentinel = (const struct sentinel *)schema->sentinels.bytes;
    size_t sentinels = schema->sentinels.size / sizeof *sentinel;
    for (size_t i = 0, category = 0, number = 0; i < schema->names.size; i++) {
        json_t *column = json_object();
        json_put(&column, "name", json_string(dictionary_name(&schema->names, i)));
        json_put(&column, "role", json_string(role_names[schema_role(schema, i)]));
        if (schema_role(schema, i) == ROLE_CATEGORY)
            json_put(&column, "levels", json_names(&schema->levels[category++]));
        if (schema_role(schema, i) == ROLE_NUMBER && sentinels && sentinel->input == number) {
            json_t *values = json_array();
            for (; sentinels && sentinel->input == number; sentinels--)
                json_push(&values, json_finite(sentinel++->value));
            json_put(&column, "missing", values);
        }
        number += schema_role(schema, i) == ROLE_NUMBER;
        json_push(&columns, column);
    }
    return columns;
}

double json_number_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *json_text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

size_t json_count_at(const json_t *object, const char *key) {
    return (size_t)json_integer_value(json_object_get(object, key));
}

static int append(const char *text, size_t size, void *out) {
    buffer_add(out, text, size);
    return 0;
}

void json_write(struct buffer *out, const json_t *value) {
    if (json_dump_callback(value, append, out, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY))
        out->failed = true;
}
