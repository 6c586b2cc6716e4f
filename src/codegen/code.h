/* A header's functions. plan.c does the same arithmetic, in the same order. */
#pragma once

#include "codegen/writer.h"

void write_prediction(struct writer *writer);
void write_labels(struct writer *writer);
void write_self_test(struct writer *writer);
