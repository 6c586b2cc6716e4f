#pragma once

#include "report/results.h"

/* The page of `train`, with its curves over the epochs. */
void page_training(const percep_report *report, struct buffer *out);
