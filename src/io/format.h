/* A format describes a file's columns and yields its cells. FORMATS in config/registry.h lists
 * them. Between `open` and `ready`, the schema stage binds the table. */
#pragma once

#include "io/row.h"

/* The options that a format can use, beside those of delimited text. */
enum { TAKES_ENCODING = 1, TAKES_SHEET = 2, TAKES_TOP = 4, TAKES_TRANSPOSE = 8 };

struct format {
    const char *name;
    bool binary;
    bool delimited;          /* takes --separator, --header and --decimal */
    unsigned layout_options; /* for one that converts */
    size_t state_size;       /* of `source->state`, which starts zeroed */

    /* Whether a file that starts so is of this format. Text comes as whole lines of UTF-8. */
    bool (*fits)(struct source *source, struct span head);
    /* Optional: the same from the first line alone, where lines are answered as they arrive. */
    bool (*fits_line)(struct source *source, struct span line);
    /* Consumes the file's header and fills `source->table`. */
    percep_status (*open)(struct source *source, percep_error *error);
    /* Optional: whatever depends on `source->binding`, each time that is made. */
    percep_status (*ready)(struct source *source, percep_error *error);
    /* Gives the chunk its `text` or `records`, and `last`. One at a time, in order. */
    percep_status (*next)(struct source *source, struct chunk *chunk, percep_error *error);
    /* Makes the chunk's rows. In parallel. */
    percep_status (*parse)(const struct source *source, struct chunk *chunk, percep_error *error);
    /* Optional: frees what the state owns. */
    void (*close)(void *state);

    /* In place of those five: writes all the cells, to be read as delimited text. It may name and
     * declare the table's columns. */
    percep_status (*convert)(struct source *source, struct staging *staging, percep_error *error);
};
