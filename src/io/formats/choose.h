/* Finding a file's format. */
#pragma once

#include "io/format.h"

/* Opens the request's present file as far as its first record. `format` starts as null. */
percep_status format_open(const struct request *request, struct source *source,
                          const struct format **format, percep_error *error);
/* Also after a failure to open. */
void format_close(struct source *source, const struct format **format);
