/* The state of reading a data set's files, one after another. */
#pragma once

#include "base/hash.h"
#include "schema/infer.h"
#include "schema/parse.h"

struct reader {
    percep_options options; /* borrows its text */
    struct request request;
    struct parser parser;
    struct inference inference;
    bool grouped, weighted; /* as the first file is */
    bool scanned;
    struct buffer told;      /* a byte for each category column: how much was said of its buckets */
    struct buffer file_ends; /* a size_t each: the rows so far */
    XXH3_state_t checksum;
};

typedef percep_status reading(struct reader *reader, const struct chunk_steps *steps,
                              percep_error *error);

/* The caller frees both, even after a failure. */
percep_status reader_new(const char *const *paths, size_t count, const percep_schema *schema,
                         const percep_options *options, percep_data **data, struct reader **reader,
                         percep_error *error);
/* Opens and binds the file whose turn it is. */
percep_status reader_open_file(struct reader *reader, percep_error *error);
percep_status reader_open_spellings(struct reader *reader, percep_error *error);
void reader_free_spellings(struct reader *reader);
/* About how many bytes are to come. */
size_t reader_expected_bytes(const struct reader *reader);
/* The first reads all the files, from the open one on. The second reads that one until it ends or
 * pauses. */
reading reader_run, parse_piece;
/* Reads rows into the data. */
percep_status reader_collect(struct reader *reader, reading *read, percep_error *error);
void reader_tell_of_buckets(struct reader *reader);
void reader_free(void *context);
