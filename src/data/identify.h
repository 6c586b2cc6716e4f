/* A number that tells labelled data sets apart, over all ranks. */
#pragma once

#include "data/scan.h"
#include "parallel/thread_pool.h"

/* A checkpoint in format version 1 knows its rows by a part of each. */
enum identity_detail { IDENTITY_OF_FLOATS, IDENTITY_OF_DOUBLES, IDENTITY_OF_VERSION_1 };

/* Its sums start zeroed. */
struct identity {
    const percep_schema *schema;
    enum identity_detail detail;
    uint64_t sums[MOST_WORKERS];
};

/* For a scan that visits every row anyway, in any order. */
void identity_add(struct identity *identity, size_t worker, const struct rows *rows);
double identity_total(const struct identity *identity, const percep_team *communicator);

percep_status data_identify(const percep_data *data, const percep_options *options,
                            enum identity_detail detail, double *fingerprint, percep_error *error);
