#include "base/error.h"

percep_status percep_export_c(const percep_model *model, const percep_data *check,
                              const percep_options *options, percep_bytes *header,
                              percep_report **report, percep_error *error) {
    return fail(error, PERCEP_BAD_USAGE, "export is not implemented yet");
}
