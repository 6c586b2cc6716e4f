/* Sparse ARFF rows, such as "{1 x, 3 0.5}", which the table parser hands over. */
#pragma once

#include "read/table.h"

bool arff_row_is_sparse(const char *record);
percep_status arff_parse_sparse(struct row *row, struct cursor *cursor, percep_error *error);
