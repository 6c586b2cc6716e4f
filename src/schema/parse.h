/* Parsing a file's chunks in parallel, and handing them over in order with the data's codes. */
#pragma once

#include "data/data.h"
#include "io/format.h"
#include "schema/spelling.h"

/* Called in parallel once a chunk is parsed, or in order after that. */
typedef percep_status chunk_step(void *context, size_t worker, struct chunk *chunk,
                                 percep_error *error);
struct chunk_steps {
    void *context;
    size_t workers;
    chunk_step *work, *commit;
    size_t most_bytes; /* of a chunk; 0 for the usual */
};

/* A bound file, and the data that it adds to. */
struct parser {
    const struct format *format;
    struct source source;
    percep_data *data, *outside_labels;
    size_t *category_columns;   /* while a file is parsed: the column of each category */
    size_t wordy_column;        /* see struct chunk */
    struct spelling *spellings; /* parallel to a chunk's `values` */
};

percep_status parse_file(struct parser *parser, const struct chunk_steps *steps,
                         percep_error *error);

/* Whether the ranks take whole files in turn, rather than chunks of each. */
static inline bool ranks_share_files(const struct request *request) {
    const size_t ranks = request->options->communicator.size;
    return ranks > 1 && request->files >= 4 * ranks;
}
