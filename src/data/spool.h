/* Rows in a temporary file, from which any of them can be read back. So a scan visits them just as
 * it would in memory, and gives the same model. The file has no name, so the system removes it
 * however the process ends. */
#pragma once

#include "data/recast.h"

struct spool {
    int file;
    size_t rows, bytes; /* as one block would count them */
    size_t values;
    struct recast *recast; /* if not null, what is done to the rows as they are read back */
    percep_type type;      /* the widest so far */

    /* Rows whose weight is not 0 are stored, this many to a segment. */
    size_t segment_rows;
    struct buffer ends;   /* size_t per segment in the file */
    struct block segment; /* the last one, until it is full */
    struct buffer outgoing;
    size_t file_bytes, cached_bytes; /* the second is about what the system can keep in memory */
};

/* One reader's room. Zeroed means empty. */
struct spool_cache {
    struct block block;
    struct buffer segments, places, bytes;
};

percep_status spool_new(struct spool **spool, percep_error *error);
percep_status spool_write(struct spool *spool, const struct block *block, percep_error *error);
/* Fills the cache's block with at least the stored rows that `index` lists, each with its number,
 * and turns `index` into their places there. */
percep_status spool_read(const struct spool *spool, size_t *index, size_t count,
                         struct spool_cache *cache, percep_error *error);
void spool_cache_free(struct spool_cache *cache);
void spool_free(struct spool *spool);
