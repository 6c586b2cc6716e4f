/* JSON text as a series of events. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include <stddef.h>

enum json_event : unsigned char {
    JSON_OBJECT,
    JSON_ARRAY,
    JSON_END,
    JSON_KEY,
    JSON_STRING,
    JSON_SCALAR
};

/* `text` is a key, a string, or a scalar as it was written, and empty for null. False stops. */
typedef bool event_step(void *context, enum json_event event, const char *text, size_t size);

/* Parses text that ends in a NUL, and unescapes its strings in place. Returns null, or what is
 * wrong at byte `*place`. The step must limit the nesting. */
const char *parse_json(char *text, event_step *step, void *context, size_t *place);

#ifdef __cplusplus
}
#endif
