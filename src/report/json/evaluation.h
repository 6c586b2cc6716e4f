/* The JSON of `eval`, `cv` and `compare`. */
#pragma once

#include "report/results.h"
#include "store/json.h"

/* `data` may be null. */
json_t *json_metrics(const struct evaluation *evaluation, const struct read_summary *data);
json_t *json_evaluation(const percep_report *report);
json_t *json_comparison(const percep_report *report);
