/* Opening a data set's files. */
#pragma once

#include "schema/reader.h"

/* Also reads any file of labels. */
percep_status reader_open_first_file(struct reader *reader, percep_error *error);
