#pragma once

#include "learn/step_log.h"
#include "model/describe.h"

void text_steps(const struct step_log *log, const struct model_outline *model, struct buffer *out);
