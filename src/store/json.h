/* Building Jansson values without a check at every step: the first failure frees the container and
 * leaves null, which every later step passes along. Values are always consumed. */
#pragma once

#include "base/arena.h"
#include "data/schema.h"

#include <jansson.h>

void json_put(json_t **object, const char *key, json_t *value);
void json_push(json_t **array, json_t *value);
/* null for NaN and infinities. */
json_t *json_finite(double value);
json_t *json_count(size_t count);
/* For text, such as a path, that need not be UTF-8. */
json_t *json_printable(const char *text);
json_t *json_reals(const double *values, size_t count);
json_t *json_names(const struct dictionary *names);
json_t *json_texts(struct names names);
/* The names and roles of the columns, with the levels of each category column. */
json_t *json_columns(const percep_schema *schema);

/* NaN, "" and 0 where the key is absent. */
double json_number_at(const json_t *object, const char *key);
const char *json_text_at(const json_t *object, const char *key);
size_t json_count_at(const json_t *object, const char *key);

/* Compact and ASCII, so that no terminal acts on it. */
void json_write(struct buffer *out, const json_t *value);
