/* Whether one record of a delimited file names the columns. */
#pragma once

#include "io/formats/sample.h"
#include "io/source.h"

enum heading { HEADING_NO, HEADING_YES, HEADING_UNCLEAR };

/* Weighs a record against the sample's profiles, which must not include it. If the answer is
 * unclear, `doubtful` (which may be null) gets the column that makes it so. */
enum heading heading_judge(const struct request *request, const struct sample *sample,
                           size_t record, size_t *doubtful);
/* Whether the record has only words, where the profiled rows have numbers or other words. */
bool heading_is_plain(const struct request *request, const struct sample *sample, size_t record);
/* Whether the record has the names of the columns that are already known. */
bool heading_is_known(const struct request *request, const struct sample *sample, size_t record);
