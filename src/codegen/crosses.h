/* The crosses of a network, in floating point, as C. */
#pragma once

#include "codegen/writer.h"

/* Writes their tables, and $_add_crosses. */
void write_crosses(struct writer *writer);
