#include "data/buckets.h"

#include "base/hash.h"

static const char pattern[] = "(hashed 00000)";
enum { DIGITS = BUCKET_BITS / 4, FIRST_DIGIT = sizeof "(hashed" };

struct bucket_name bucket_name(size_t bucket) {
    struct bucket_name name;
    memcpy(name.text, pattern, sizeof pattern);
    for (size_t i = 0; i < DIGITS; i++)
        name.text[FIRST_DIGIT + i] = "0123456789abcdef"[bucket >> (4 * (DIGITS - 1 - i)) & 15];
    return name;
}

size_t find_bucket(const struct dictionary *levels, struct span value) {
    const struct bucket_name name = bucket_name(bucket_of(XXH3_64bits(value.start, value.size)));
    return dictionary_find(levels, span_of(name.text));
}

bool is_bucket(struct span level) {
    return level.size == strlen(pattern) && !memcmp(level.start, pattern, FIRST_DIGIT);
}

size_t count_buckets(const struct dictionary *levels) {
    size_t count = 0;
    for (size_t i = 0; i < levels->size; i++)
        count += is_bucket(dictionary_span(levels, i));
    return count;
}

struct dictionary named_levels(const struct dictionary *levels) {
    struct dictionary named = *levels;
    if (named.size > MOST_NAMED_LEVELS && is_bucket(dictionary_span(levels, named.size - 1)))
        named.size = MOST_NAMED_LEVELS;
    return named;
}
