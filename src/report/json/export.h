#pragma once

#include "report/results.h"
#include "store/json.h"

json_t *json_export(const percep_report *report);
