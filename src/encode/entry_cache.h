/* The entries that a transform gives each row in memory, kept to spare later epochs the work. */
#pragma once

#include "encode/transform.h"

/* Zeroed means empty. */
struct entry_cache {
    struct entries entries;
    size_t *ends; /* where each row starts and ends; null unless it is filled */
};

/* The `cache` of a transform whose `shared` is an entry cache. It does nothing if memory is short.
 */
percep_status entry_cache_fill(struct binding *binding, const percep_options *options,
                               percep_error *error);
/* Appends a row's entries. False if the cache is not filled. */
bool entry_cache_copy(const struct binding *binding, size_t row, struct entries *entries);
void entry_cache_free(struct entry_cache *cache);
