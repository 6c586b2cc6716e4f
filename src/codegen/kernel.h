/* The landmarks of a kernel perceptron, as C. */
#pragma once

#include "codegen/writer.h"

/* Writes their tables, and the function that adds their part of the scores. */
void write_kernel(struct writer *writer);
