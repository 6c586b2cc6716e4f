#pragma once

#include "report/results.h"
#include "store/json.h"

json_t *json_training(const percep_report *report);
