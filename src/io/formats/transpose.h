/* Turning delimited text that has a row for each feature, such as a gene. */
#pragma once

#include "io/source.h"
#include "io/staging.h"

percep_status transpose_text(struct source *source, struct staging *staging, percep_error *error);
