/* The results of `eval`, `cv` and `compare`. */
#pragma once

#include "report/results.h"
#include "report/text/terminal.h"

void text_evaluation(const percep_report *report, struct buffer *out);
void text_comparison(const percep_report *report, struct buffer *out);

/* Parts that pages show too. A page has room for longer headings. */
struct grid grid_of_classes(const struct evaluation *result, size_t count, bool page);
struct grid grid_of_learners(const struct comparison *result, bool page);
/* The words of a command, quoted for a shell. */
void text_command(struct names words, struct buffer *out);
struct grid grid_of_metrics(const char *headings, struct metric_list metrics);
struct grid grid_of_subgroups(const struct evaluation *result);
/* A line that names the learners that are level with the best, if any are. */
void text_ties(const struct comparison *result, struct buffer *out);
