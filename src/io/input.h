/* The bytes of one file or pipe, unzipped and turned into UTF-8. */
#pragma once

#include "base/memory.h"
#include "base/span.h"
#include "io/staging.h"

#include <iconv.h>
#include <zlib.h>

/* How much is read at once, parsed as one piece, and looked at to guess a file's form. Fuzzing
 * shrinks them, so that short inputs cross the boundaries. */
#ifdef PERCEP_SMALL_READS
enum { STAGE_BYTES = 64, CHUNK_BYTES = 256, SAMPLE_BYTES = 512 };
#else
enum { STAGE_BYTES = 64 << 10, CHUNK_BYTES = 256 << 10, SAMPLE_BYTES = 1 << 20 };
#endif

/* Bytes that one stage has taken in and the next has not. */
struct backlog {
    struct buffer bytes;
    size_t used;
};

/* Zeroed means closed. */
struct input {
    const char *name; /* for messages */
    int file;
    bool regular, file_ended;
    size_t file_size, file_offset;

    struct backlog raw, unzipped, ahead;
    bool zipped, zip_ended;
    z_stream zip;
    struct staging *staging; /* if not null, the bytes now come from there */

    void *checksum; /* if not null, the state of a hash that takes in the file */
    const char *encoding;
    iconv_t converter;
    size_t converted_lines;
    /* If not 0, looking ahead in a pipe ends this many seconds after the first whole line. */
    double patience, look_until;
    bool stalled; /* a look has ended so */
    bool ended;   /* nothing follows what is in `ahead` */
};

/* "-" is standard input. */
percep_status input_open(struct input *input, const char *path, void *checksum,
                         percep_error *error);
/* Looks at least `size` bytes ahead, or to the end. */
percep_status input_look(struct input *input, size_t size, percep_error *error);
/* Waits up to so long for bytes, or the end, and says whether they are there. */
bool input_ready(const struct input *input, double seconds);
/* Appends up to `size` bytes to `out`. It waits only for the first; none means the end. */
percep_status input_take(struct input *input, size_t size, struct buffer *out, percep_error *error);
/* Copies all that is left, for a library that seeks. `size` gets what the file took as it was
 * given. */
percep_status input_whole(struct input *input, struct temporary *copy, size_t *size,
                          percep_error *error);
/* Takes over `staging`, and goes on from its first row. */
percep_status input_stage(struct input *input, struct staging *staging, percep_error *error);
/* Text is converted from here on. `encoding` may be null. */
percep_status input_decode(struct input *input, const char *encoding, percep_error *error);
void input_close(struct input *input);

static inline struct span backlog_span(const struct backlog *backlog) {
    return (struct span){backlog->bytes.bytes ? backlog->bytes.bytes + backlog->used : "",
                         backlog->bytes.size - backlog->used};
}

/* What input_look has seen and nothing has taken. */
static inline struct span input_ahead(const struct input *input) {
    return backlog_span(&input->ahead);
}

static inline void input_skip(struct input *input, size_t size) {
    input->ahead.used += size;
}
