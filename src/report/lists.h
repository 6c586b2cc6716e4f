/* Items of the lists in a report; "" and NaN where there is no such item. */
#pragma once

#include "base/json.h"

#include <math.h>

static inline const char *text_in(const json_t *list, size_t index) {
    const char *text = json_string_value(json_array_get(list, index));
    return text ? text : "";
}

static inline double number_in(const json_t *list, size_t index) {
    const json_t *item = json_array_get(list, index);
    return json_is_number(item) ? json_number_value(item) : NAN;
}
