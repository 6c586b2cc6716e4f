/* The "data" object of a report. */
#pragma once

#include "base/json.h"
#include "data/read_summary.h"

json_t *read_summary_json(const struct read_summary *summary);
