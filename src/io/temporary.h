/* Bytes that are written once and then read: in memory while they are few, else in a file that has
 * no name. */
#pragma once

#include "base/memory.h"

#include <stdio.h>

/* Zeroed means empty. */
struct temporary {
    struct buffer memory;
    FILE *file;
    size_t size;
};

percep_status temporary_write(struct temporary *temporary, const void *bytes, size_t size,
                              percep_error *error);
/* Ends the writing, and leaves `file` at the first byte. */
percep_status temporary_rewind(struct temporary *temporary, percep_error *error);
percep_status temporary_read(struct temporary *temporary, void *bytes, size_t size,
                             percep_error *error);
void temporary_free(struct temporary *temporary);
