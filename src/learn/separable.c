#include "base/error.h"

percep_status percep_separable(const percep_data *data, const percep_options *options,
                               percep_report **report, percep_error *error) {
    return fail(error, PERCEP_BAD_USAGE, "separability is not implemented yet");
}
