/* Keeping parsed rows: in the narrowest type that does no harm, in memory or in a spool. */
#pragma once

#include "data/data.h"
#include "io/chunk.h"

struct collector {
    percep_data *data;
    const percep_options *options;
    bool streams;      /* as the option asks */
    size_t most_bytes; /* to hold in memory */
    /* Whether rounding to floats is known to be harmless, but for the `watched` columns. */
    bool may_round, rounding_judged;
    struct buffer watched;
    size_t inputs; /* one more than the largest sparse index */
};

/* The two steps of a parse, with a collector as their context. */
percep_status collect_measure(void *context, size_t worker, struct chunk *chunk,
                              percep_error *error);
percep_status collect_keep(void *context, size_t worker, struct chunk *chunk, percep_error *error);
percep_status collect_finish(struct collector *collector, percep_error *error);
