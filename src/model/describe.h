/* A model as JSON. */
#pragma once

#include "model/model.h"

/* Puts the classes, settings, stop reason and decision in a JSON object. */
void describe_outline(const percep_model *model, json_t **object);
/* The names and roles of the columns, with the levels of each category column. */
json_t *describe_columns(const percep_schema *schema);
/* Puts "words" in a JSON object: for each class, those that speak for it most. If the object has
 * "features" and "weights", they gain those words too. */
void describe_words(const percep_model *model, json_t **object);
