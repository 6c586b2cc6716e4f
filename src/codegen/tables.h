/* A header's named constants and its tables. */
#pragma once

#include "codegen/writer.h"

void write_constants(struct writer *writer);
void write_tables(struct writer *writer);
/* Writes `rows` rows of `columns` values, each row from a new line. */
void write_rows(struct writer *writer, const struct storage *storage, const char *name,
                const double *values, size_t rows, size_t columns);
