/* The steps of encoder_fit. Each adds its share to `facts`. */
#pragma once

#include "encode/encoder.h"

struct fitting {
    struct encoder *encoder;
    struct view view;
    size_t rows; /* over all ranks */
    const percep_options *settings;
    size_t outputs;
    struct encoder_facts *facts;
};

/* Decides which sparse numbers get a dense column, and scales the others. */
percep_status fit_sparse(const struct fitting *fitting, percep_error *error);
percep_status fit_columns(const struct fitting *fitting, percep_error *error);
percep_status fit_vocabulary(const struct fitting *fitting, percep_error *error);
