#include "io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "platform/system.h"

enum { GZIP_WINDOW_BITS = 15 + 16, LONGEST_CHARACTER = 16 };

/* Each stage appends up to `size` bytes, and none only at the end. */
typedef percep_status stage(struct input *input, size_t size, struct buffer *out,
                            percep_error *error);

static percep_status refill(struct input *input, struct backlog *backlog, stage *source,
                            size_t size, percep_error *error) {
    struct span left = backlog_span(backlog);
    if (backlog->used)
        memmove(backlog->bytes.bytes, left.start, left.size);
    backlog->bytes.size = left.size;
    backlog->used = 0;
    return source(input, size, &backlog->bytes, error);
}

static percep_status drain(struct backlog *backlog, size_t size, struct buffer *out,
                           percep_error *error) {
    struct span left = backlog_span(backlog);
    buffer_add(out, left.start, MIN(size, left.size));
    backlog->used += MIN(size, left.size);
    return need_memory(!out->failed, error);
}

static percep_status read_file(struct input *input, size_t size, struct buffer *out,
                               percep_error *error) {
    TRY(need_memory(buffer_reserve(out, size), error));
    while (!input->file_ended) {
        ssize_t got = read(input->file, out->bytes + out->size, size);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return fail_system(error, "read", input->name);
        out->size += (size_t)got;
        if (input->checksum)
            XXH3_64bits_update(input->checksum, out->bytes + out->size - got, (size_t)got);
        input->file_offset += (size_t)got;
        input->file_ended = got == 0;
        break;
    }
    return PERCEP_OK;
}

static percep_status unzip(struct input *input, size_t size, struct buffer *out,
                           percep_error *error) {
    if (!input->zipped)
        return backlog_span(&input->raw).size ? drain(&input->raw, size, out, error)
                                              : read_file(input, size, out, error);
    size = MIN(size, INT32_MAX);
    TRY(need_memory(buffer_reserve(out, size), error));
    z_stream *zip = &input->zip;
    zip->next_out = (Bytef *)out->bytes + out->size;
    zip->avail_out = (uInt)size;
    while (zip->avail_out == size) {
        if (!backlog_span(&input->raw).size)
            TRY(refill(input, &input->raw, read_file, STAGE_BYTES, error));
        struct span raw = backlog_span(&input->raw);
        if (input->zip_ended && !raw.size)
            break;
        if (input->zip_ended && !*raw.start) { /* Tapes and some tools pad a file with zeros. */
            input->raw.used++;
            continue;
        }
        if (input->zip_ended) /* Another member follows. */
            inflateReset(zip);
        zip->next_in = (Bytef *)raw.start;
        zip->avail_in = (uInt)raw.size;
        int result = inflate(zip, Z_NO_FLUSH);
        input->raw.used += raw.size - zip->avail_in;
        input->zip_ended = result == Z_STREAM_END;
        TRY(need_memory(result != Z_MEM_ERROR, error));
        if (result != Z_OK && result != Z_STREAM_END)
            return fail(error, PERCEP_BAD_DATA, "%s: the gzip data is %s", input->name,
                        raw.size ? "damaged" : "cut short");
    }
    out->size += size - zip->avail_out;
    return PERCEP_OK;
}

static percep_status convert(struct input *input, size_t size, struct buffer *out,
                             percep_error *error) {
    if (input->staging)
        return staging_read(input->staging, size, out, error);
    if (!input->encoding)
        return unzip(input, size, out, error);
    size_t room = size + LONGEST_CHARACTER;
    TRY(need_memory(buffer_reserve(out, room), error));
    char *start = out->bytes + out->size, *next = start;
    for (bool broken = false; next == start;) {
        size_t had = backlog_span(&input->unzipped).size;
        if (had < LONGEST_CHARACTER)
            TRY(refill(input, &input->unzipped, unzip, STAGE_BYTES, error));
        struct span bytes = backlog_span(&input->unzipped);
        if (!bytes.size) { /* The converter may hold a letter back, in case an accent follows. */
            (void)iconv(input->converter, nullptr, nullptr, &next, &room);
            break;
        }
        if (broken)
            return fail(error, PERCEP_BAD_DATA,
                        "%s, line %zu: the bytes are not %s; check --encoding", input->name,
                        input->converted_lines + 1, input->encoding);
        char *from = (char *)bytes.start;
        size_t left = bytes.size;
        bool stopped = iconv(input->converter, &from, &left, &next, &room) == (size_t)-1;
        broken =
            stopped && (errno == EILSEQ || (errno == EINVAL && bytes.size == had && left == had));
        input->unzipped.used += bytes.size - left;
    }
    for (const char *c = start; c < next; c++)
        input->converted_lines += *c == '\n';
    out->size += (size_t)(next - start);
    return PERCEP_OK;
}

static percep_status open_stages(struct input *input, percep_error *error) {
    while (!input->file_ended && backlog_span(&input->raw).size < 2)
        TRY(refill(input, &input->raw, read_file, STAGE_BYTES, error));
    if (span_starts(backlog_span(&input->raw), "\x1f\x8b")) {
        TRY(need_memory(inflateInit2(&input->zip, GZIP_WINDOW_BITS) == Z_OK, error));
        input->zipped = true;
    }
    return PERCEP_OK;
}

percep_status input_decode(struct input *input, const char *encoding, percep_error *error) {
    if (!encoding)
        return PERCEP_OK;
    input->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)input->converter == -1)
        return fail(error, PERCEP_BAD_USAGE,
                    "--encoding '%s' is unknown; `iconv -l` lists the names", encoding);
    input->encoding = encoding;
    input->unzipped = input->ahead;
    input->ahead = (struct backlog){};
    input->ended = false;
    return PERCEP_OK;
}

percep_status input_open(struct input *input, const char *path, void *checksum,
                         percep_error *error) {
    bool standard = strcmp(path, "-") == 0;
    int file =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_system(error, "read", path);
    *input = (struct input){
        .name = standard ? "standard input" : path, .file = file, .checksum = checksum};
    struct stat about;
    if (fstat(file, &about) != 0)
        return fail_system(error, "read", input->name);
    if (S_ISDIR(about.st_mode))
        return fail(error, PERCEP_BAD_DATA, "%s is a folder; name the data files in it", path);
    input->regular = S_ISREG(about.st_mode);
    input->file_size = input->regular ? (size_t)about.st_size : 0;
    return open_stages(input, error);
}

static bool more_can_be_read(const struct input *input, double seconds) {
    if (input->regular || input->file_ended || input->staging || backlog_span(&input->raw).size ||
        backlog_span(&input->unzipped).size)
        return true;
    return poll(&(struct pollfd){.fd = input->file, .events = POLLIN}, 1,
                (int)(1000 * MAX(seconds, 0)) + 1) != 0;
}

bool input_ready(const struct input *input, double seconds) {
    return input_ahead(input).size || more_can_be_read(input, seconds);
}

static bool out_of_patience(struct input *input) {
    if (input->patience == 0 || !memchr(input_ahead(input).start, '\n', input_ahead(input).size))
        return false;
    if (input->look_until == 0)
        input->look_until = seconds_now() + input->patience;
    return !more_can_be_read(input, input->look_until - seconds_now());
}

percep_status input_look(struct input *input, size_t size, percep_error *error) {
    for (size_t had = input_ahead(input).size; had < size && !input->ended;) {
        if ((input->stalled = out_of_patience(input)))
            break;
        TRY(refill(input, &input->ahead, convert, MAX(MIN(size - had, 2 * had), STAGE_BYTES),
                   error));
        input->ended = input_ahead(input).size == had;
        had = input_ahead(input).size;
    }
    return PERCEP_OK;
}

percep_status input_take(struct input *input, size_t size, struct buffer *out,
                         percep_error *error) {
    if (input_ahead(input).size || input->ended)
        return drain(&input->ahead, size, out, error);
    return convert(input, size, out, error);
}

percep_status input_whole(struct input *input, struct temporary *copy, size_t *size,
                          percep_error *error) {
    enum { FREE_BYTES = 256 << 20, MOST_GROWTH = 100 };
    struct buffer bytes = {};
    percep_status status = PERCEP_OK;
    do {
        bytes.size = 0;
        status = input_take(input, CHUNK_BYTES, &bytes, error);
        if (status == PERCEP_OK && copy->size > FREE_BYTES + MOST_GROWTH * input->file_offset)
            status = fail(error, PERCEP_BAD_DATA,
                          "%s unzips to more than the limit of %d MB and %d times its size",
                          input->name, FREE_BYTES >> 20, MOST_GROWTH);
        if (status == PERCEP_OK)
            status = temporary_write(copy, bytes.bytes, bytes.size, error);
    } while (status == PERCEP_OK && bytes.size);
    buffer_free(&bytes);
    TRY(status);
    *size = input->file_offset;
    return copy->size ? temporary_rewind(copy, error)
                      : fail(error, PERCEP_BAD_DATA, "%s is empty", input->name);
}

percep_status input_stage(struct input *input, struct staging *staging, percep_error *error) {
    staging_free(input->staging);
    input->staging = staging;
    input->ahead.bytes.size = input->ahead.used = 0;
    input->ended = false;
    input->file_size = staging->records.size;
    return staging->records.size ? temporary_rewind(&staging->records, error) : PERCEP_OK;
}

void input_close(struct input *input) {
    if (input->name)
        close(input->file);
    if (input->zipped)
        inflateEnd(&input->zip);
    if (input->encoding)
        iconv_close(input->converter);
    staging_free(input->staging);
    buffer_free(&input->raw.bytes);
    buffer_free(&input->unzipped.bytes);
    buffer_free(&input->ahead.bytes);
    *input = (struct input){};
}
