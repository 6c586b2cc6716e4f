#pragma once

#include "data/read_summary.h"
#include "store/json.h"

/* Puts "data" in an object, unless `summary` is null. */
void json_put_data(json_t **object, const struct read_summary *summary);
