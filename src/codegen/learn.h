/* A header's function to go on learning: one step of the rule that trained the model. */
#pragma once

#include "codegen/writer.h"

percep_status write_learning(struct writer *writer, const percep_model *model, percep_error *error);
