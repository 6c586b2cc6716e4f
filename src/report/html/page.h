/* A report as one self-contained page, bounded in size: the head, the facts of the run, the plots,
 * the report as text, and the script. */
#pragma once

#include "report/results.h"
#include "report/svg/svg.h"

/* `summary` is the same report as text. `body` may be null. */
void page_write(const char *title, const char *summary, const percep_report *report,
                void (*body)(const percep_report *report, struct buffer *out), struct buffer *out);
