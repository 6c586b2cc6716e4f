/* The parts of a zip archive, one at a time. */
#pragma once

#include "base/memory.h"

#include <stdio.h>

/* Zeroed means closed. */
struct archive {
    void *zip;
    size_t most_bytes; /* that a part may unpack to */
    size_t part_bytes, bytes_left;
};

/* `size` is what the file took as it was given. The file must outlive the archive. */
percep_status archive_open(struct archive *archive, FILE *file, size_t size, percep_error *error);
/* Goes to the start of a part, if it is `found`. */
percep_status archive_find(struct archive *archive, const char *name, bool *found,
                           percep_error *error);
/* Appends up to `size` bytes of the part. Its checksum is checked with the last of them. */
percep_status archive_read(struct archive *archive, size_t size, struct buffer *out,
                           percep_error *error);
void archive_close(struct archive *archive);
