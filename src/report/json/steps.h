#pragma once

#include "learn/step_log.h"
#include "model/describe.h"
#include "store/json.h"

/* Adds "inputs", "start", "steps" and "omitted_steps". */
void json_put_steps(json_t **object, const struct step_log *log, const struct model_outline *model);
