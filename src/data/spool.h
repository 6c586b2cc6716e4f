/* Rows in a temporary file, in small segments that can be read back in any order. The file has no
 * name, so the system removes it however the process ends. */
#pragma once

#include "data/block.h"

enum { SEGMENT_BYTES = 32 << 10 };

struct spool {
    int file;
    const char *folder;
    size_t segments, rows, bytes;

    percep_type type;   /* the widest of any segment */
    struct buffer ends; /* size_t per segment */
    struct buffer outgoing;
    struct block segment;
};

percep_status spool_new(struct spool **spool, percep_error *error);
percep_status spool_write(struct spool *spool, const struct block *block, percep_error *error);
/* Appends the rows of a segment, with their numbers, to `block`. */
percep_status spool_read(const struct spool *spool, size_t segment, struct buffer *scratch,
                         struct block *block, percep_error *error);
void spool_free(struct spool *spool);
