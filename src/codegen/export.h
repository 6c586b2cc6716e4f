/* A model as one standalone C header. */
#pragma once

#include "codegen/summary.h"

/* The caller frees `summary`, whatever the status. */
percep_status export_c(const percep_model *model, const percep_data *check,
                       const percep_options *options, percep_bytes *header,
                       struct export_summary *summary, percep_error *error);
