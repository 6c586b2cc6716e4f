/* A category column with very many values. The first ones keep their names, and each later one
 * shares a bucket with others. A bucket is a level like any other, under a name made from a hash.
 */
#pragma once

#include "base/dictionary.h"

enum { MOST_NAMED_LEVELS = 1 << 17, BUCKET_BITS = 20 };

struct bucket_name {
    char text[16];
};

/* From a value's XXH3 hash, which a dictionary has too. Its low bits place it there. */
static inline size_t bucket_of(uint64_t hash) {
    return hash >> (64 - BUCKET_BITS);
}

struct bucket_name bucket_name(size_t bucket);
/* The level of a value's bucket, or NONE. */
size_t find_bucket(const struct dictionary *levels, struct span value);
bool is_bucket(struct span level);
size_t count_buckets(const struct dictionary *levels);
/* The levels of a data set's column without its buckets, which come last. It borrows them. */
struct dictionary named_levels(const struct dictionary *levels);
