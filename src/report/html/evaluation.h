/* The pages of `eval`, `cv` and `compare`. */
#pragma once

#include "report/results.h"

void page_evaluation(const percep_report *report, struct buffer *out);
void page_comparison(const percep_report *report, struct buffer *out);
/* The ROC curve and the confusion matrix. */
void page_decisions(const struct evaluation *result, struct buffer *out);
