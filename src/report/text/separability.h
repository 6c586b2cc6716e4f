#pragma once

#include "report/results.h"

void text_separability(const percep_report *report, struct buffer *out);
