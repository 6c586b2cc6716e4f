#include "base/json.h"

#include "base/unicode.h"

#include <math.h>

void json_put(json_t **object, const char *key, json_t *value) {
    if (json_object_set_new(*object, key, value) != 0) {
        json_decref(*object);
        *object = NULL;
    }
}

void json_push(json_t **array, json_t *value) {
    if (json_array_append_new(*array, value) != 0) {
        json_decref(*array);
        *array = NULL;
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

percep_status report_new(percep_task task, json_t *root, percep_report **report,
                         percep_error *error) {
    if (root && report && NEW(*report, 1)) {
        **report = (percep_report){task, root};
        return PERCEP_OK;
    }
    json_decref(root);
    return need_memory(!report, error);
}

double percep_report_number(const percep_report *report, const char *key) {
    return json_number_at(report->root, key);
}

void percep_report_free(percep_report *report) {
    if (report)
        json_decref(report->root);
    free(report);
}
