#pragma once

#include "report/results.h"

void text_export(const percep_report *report, struct buffer *out);
