/* The functions of an exported model of signals. They repeat simd/signal_loops.h a signal at a
 * time. */
#pragma once

#include "codegen/writer.h"

void write_signal_source(struct writer *writer, bool fixed);
