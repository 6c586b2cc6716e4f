/* What the fuzz targets share. */
#pragma once

#include "base/memory.h"
#include "base/span.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Whether a call succeeded. Aborts if it failed without a message that is fit to show. */
bool succeeded(percep_status status, const percep_error *error);
/* Options from a list such as "epochs=2 stream", without those that the task does not take. */
percep_options *options_from(percep_task task, const char *list);
/* Replaces the contents of one of a few files in memory, and returns its path. */
const char *file_with(size_t slot, struct span contents);
/* Writes a report as text and as JSON, and frees it. */
void use_report(percep_report *report);
/* Shows the model, then predicts and evaluates the file. */
void use_model(const percep_model *model, const char *path, const char *settings);
