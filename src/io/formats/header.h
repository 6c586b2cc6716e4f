/* The top of a delimited file: titles, comments, the header, and where the rows begin. */
#pragma once

#include "io/formats/sample.h"
#include "io/source.h"

/* Names the table's columns and profiles the sample's rows. `header` gets the header's line, if
 * there is one, and `rows` where they begin. */
percep_status header_find(struct source *source, struct sample *sample, struct buffer *header,
                          const char **rows, percep_error *error);
