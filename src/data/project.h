/* A copy of dense data with fewer inputs. */
#pragma once

#include "data/scan.h"

/* Makes a schema with a name for every column, even if `schema` has none. `kept` has a byte for
 * each number, then each category. */
bool schema_keep_inputs(percep_schema *narrow, const percep_schema *schema, const uint8_t *kept);
/* Rows keep their numbers. `narrow` has the data's columns, some of them unused. The caller frees
 * `*projected`, even after a failure. */
percep_status data_project(const percep_data *data, const percep_schema *narrow,
                           const percep_options *options, percep_data **projected,
                           percep_error *error);
