/* A model of signals as C, from raw samples to a class. */
#pragma once

#include "codegen/writer.h"

/* The writer has its name and summary, and no plan. */
percep_status write_signal_model(struct writer *writer, const percep_model *model,
                                 const percep_options *options, percep_error *error);
