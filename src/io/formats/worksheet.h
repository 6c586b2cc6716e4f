/* The cells of one sheet of a workbook. */
#pragma once

#include "config/options.h"
#include "io/formats/workbook.h"
#include "io/staging.h"

/* The book's archive must be at the start of the sheet's part. */
percep_status worksheet_read(struct workbook *book, const percep_options *options,
                             struct staging *staging, percep_error *error);
