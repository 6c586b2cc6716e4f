/* The JSON of `show` and `separable`, and the parts that other reports share. */
#pragma once

#include "report/results.h"
#include "store/json.h"

void json_put_outline(json_t **object, const struct model_outline *outline);
/* Puts "weights" and "bias", unless the table has none. */
void json_put_weights(json_t **object, struct weight_table table);
void json_put_words(json_t **object, const struct word_list *lists, size_t classes);

json_t *json_model(const percep_report *report);
json_t *json_separability(const percep_report *report);
